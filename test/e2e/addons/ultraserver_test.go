package addons

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/weft-efa/weft/internal/sandbox/awssim"
	"github.com/weft-efa/weft/pkg/apis/v1beta1"
	h "github.com/weft-efa/weft/test/harness"
)

const clique = "nvidia.com/gpu.clique"

func example(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile("../../../examples/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// inBlocks checks how many instances have ever been launched in each Capacity Block.
func inBlocks(env *h.Env, want string) error {
	return h.Is("instances", fmt.Sprint(lo.CountValuesBy(env.Cloud.Instances(), func(i awssim.Instance) string { return i.CapacityBlockID })), "map["+want+"]")
}

func TestUltraServerExampleRunsAndStaysInItsDomain(t *testing.T) {
	scenario, workers := example(t, "sandbox/ultraserver.yaml"), h.App("all-reduce-worker")
	env := suite.New(t, h.Options{Scenario: scenario + "cliqueSeconds: 600", ControllerEnv: []string{"BATCH_IDLE=100ms", "CLASS_REFRESH_EVERY=1s", "SWEEP_EVERY=500ms"}})
	env.CreateYAML(example(t, "ultraserver/class.yaml") + "---\n" + example(t, "ultraserver/pool.yaml"))
	createPods := submitMPIJob(env, []byte(example(t, "ultraserver/job.yaml")))
	createPods("Worker")

	t.Log("the nodes are held until they have their clique")
	env.WaitForEvent(&env.Pods(workers)[0], "to get the label "+clique)
	env.Must(everyNode(env, 18, func(node *corev1.Node) error { return h.Is("cordoned", node.Spec.Unschedulable, true) })())
	env.SetScenario(scenario)
	env.WaitForPods(18, corev1.PodRunning)
	createPods("Launcher")
	pods := env.WaitForPods(19, corev1.PodRunning)
	env.Must(inBlocks(env, "cb-0072:18"))

	t.Log("Weft's objects are lost and EC2 reports an impairment, and the job runs on")
	env.Controller().Kill()
	env.Lose(env.Backup()...)
	env.SetScenario(scenario + "ec2: {reservations: {cr-0b: {impaired: true}}}")
	env.StartController()
	env.Eventually(func() error {
		class := &v1beta1.EFANodeClass{ObjectMeta: metav1.ObjectMeta{Name: "ultraserver"}}
		env.Must(env.Get(class))
		return errors.Join(h.Is("adopted", env.Metric("weft_instances_adopted_total"), 18), h.Is("impaired", class.Status.CapacityReservations[2].InterconnectImpaired, true))
	})
	env.BuysNoMore(18)
	env.Must(undisturbed(env, 18, pods...))

	t.Log("a lost node is replaced in the same UltraServer, although the other is empty and the status cannot be read")
	env.SetScenario(scenario + "faults: [{action: DescribeCapacityBlockStatus, error: UnauthorizedOperation}]")
	launcher, _ := lo.Find(pods, func(pod corev1.Pod) bool { return strings.Contains(pod.Name, "launcher") })
	lost, _ := lo.Find(env.Claims(), func(claim v1beta1.EFANodeClaim) bool { return claim.Status.NodeName != launcher.Spec.NodeName })
	env.Delete(&lost)
	env.Eventually(func() error {
		createPods("Worker")
		running := lo.Filter(env.Pods(workers), func(pod corev1.Pod, _ int) bool {
			return pod.Status.Phase == corev1.PodRunning && pod.Spec.NodeName != lost.Status.NodeName
		})
		return h.Is("workers that run", len(running), 18)
	})
	cliques := lo.UniqMap(env.Nodes(), func(node corev1.Node, _ int) string { return node.Labels[clique] })
	env.Must(errors.Join(inBlocks(env, "cb-0072:19"), h.Is("cliques", len(cliques), 1)))
}

func TestACliqueLabelThatNeverComesIsNamed(t *testing.T) {
	env := start(t, `{cliqueSeconds: 600, reservations: [{capacityBlockID: cb-1, instanceType: p6e-gb200.36xlarge, zone: us-east-1b, count: 9}]}`)
	env.UpdateClass(func(class *v1beta1.EFANodeClassSpec) {
		class.CapacityReservationSelectorTerms = []v1beta1.CapacityReservationSelectorTerm{{Tags: map[string]string{"weft.sh/discovery": "sandbox"}}}
	})
	env.UpdatePool(func(pool *v1beta1.EFANodePoolSpec) { pool.Timeouts.Devices = "4s" })
	job := h.Gang("train", 2, h.Needs("nvidia.com/gpu=4", "vpc.amazonaws.com/efa=8"), func(pod *corev1.PodTemplateSpec) {
		pod.Spec.Affinity = &corev1.Affinity{PodAffinity: &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{
			{TopologyKey: clique, LabelSelector: &metav1.LabelSelector{MatchLabels: pod.Labels}},
		}}}
	})
	env.Create(job)
	env.WaitForEvent(job, "did not get the label "+clique, "GPU Feature Discovery")
	env.Must(inBlocks(env, "cb-1:2"))
}
