package waste

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"testing"
	"time"

	"github.com/samber/lo"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/weft-efa/weft/pkg/apis/v1beta1"
	h "github.com/weft-efa/weft/test/harness"
)

func dollars(env *h.Env, text string) float64 {
	amount, err := strconv.ParseFloat(text, 64)
	env.Must(err)
	return amount
}

func TestRecordsFollowTheirJobsAndOutliveThem(t *testing.T) {
	env := suite.New(t, h.Options{ControllerEnv: []string{"WORKLOAD_KEEP_MOST=1", "BATCH_IDLE=100ms"}})
	job, template := h.Gang("train", 2, h.WholeNode), h.Template("serve", h.WholeNode)
	serve := &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Name: "serve"},
		Spec:       appsv1.DeploymentSpec{Selector: &metav1.LabelSelector{MatchLabels: template.Labels}, Template: template},
	}
	env.Create(job, serve)
	train, loose := record(env, "train", is(v1beta1.WorkloadRunning)), record(env, "serve", is(v1beta1.WorkloadRunning))
	env.Must(errors.Join(
		h.Is("records", len(env.Workloads()), 2), h.Is("the loose pod's owner", loose.Spec.Owner.Kind, "Deployment"),
		h.Is("pods", train.Status.Pods, v1beta1.WorkloadPods{Wanted: 2, Created: 2, Bound: 2, Running: 2, Placed: 2}),
		h.Is("nodes", train.Status.Nodes, 2), h.Is("hourly cost", train.Status.Cost.Hourly, "110.08"), h.Is("waste", train.Status.Cost.Wasted, "0.00"),
		h.Is("attempts", fmt.Sprint(len(train.Status.Attempts), train.Status.Attempts[0].Outcome), "1Ran"),
	))

	t.Log("neither time nor a restart causes a write")
	env.RestartController()
	env.Eventually(func() error { return h.Is("running", env.Metric("weft_workloads", "phase=Running"), 2) })
	env.Consistently(h.Quiet, func() error {
		now := train.DeepCopy()
		return errors.Join(env.Get(now), h.Is("version", now.ResourceVersion, train.ResourceVersion))
	})

	env.Delete(job)
	done := record(env, "train", is(v1beta1.WorkloadFinished))
	ran := done.Status.Cost.AsOf.Sub(train.Status.Cost.AsOf.Time)
	spent := dollars(env, done.Status.Cost.Total) - dollars(env, train.Status.Cost.Total)
	env.Must(h.Is(fmt.Sprintf("$%f is about what two nodes cost in %s", spent, ran), math.Abs(spent/(110.08*ran.Hours())-1) < 0.5, true))

	env.Delete(serve)
	env.Eventually(func() error { return h.Is("records", len(env.Workloads()), 1) })
}

func TestJobRunsAndIsBoundedWhileItsRecordCannotBeWritten(t *testing.T) {
	env := start(t, "", "1h", func(pool *v1beta1.EFANodePoolSpec) { pool.Timeouts.Bind = "8s" })
	env.Deny(h.Creates("efaworkloads"))
	stuck := h.Pod("stuck", h.WholeNode, h.Stuck("ContainerCreating"))
	env.Create(h.Pod("fine", h.WholeNode), stuck)
	env.WaitForPods(1, corev1.PodRunning)
	env.WaitForEvent(stuck, "PodsNotStarting", "ContainerCreating")
	env.Must(h.Is("records", len(env.Workloads()), 0))
}

func TestOverdueSetCountsAlthoughEveryObjectOfItWasLost(t *testing.T) {
	const join = 4 * time.Second
	for name, c := range map[string]struct {
		work  client.Object
		nodes int
	}{"a gang": {h.Gang("train", 2, h.WholeNode), 2}, "a pod, which is batched": {h.Pod("train", h.WholeNode), 1}} {
		t.Run(name, func(t *testing.T) {
			env := start(t, `faults: [{node: never-joins}]`, "1s")
			env.Create(c.work)
			env.Eventually(func() error { return h.Is("claims", len(env.Claims()), c.nodes) })
			env.Controller().Kill()
			env.Lose(env.Backup()...)
			env.UpdatePool(func(pool *v1beta1.EFANodePoolSpec) { pool.Timeouts.Join = v1beta1.Duration(join.String()) })
			env.Eventually(func() error { return h.Is("overdue", time.Since(env.LiveInstances()[0].LaunchTime) > join, true) })

			env.StartController("BATCH_IDLE=1s")
			record(env, "train", is(v1beta1.WorkloadPaused, "did not join"))
			env.Must(h.Is("instances", env.Bought(), 2*c.nodes))
		})
	}
}

func TestUnsuitableSetCountsAlthoughEveryObjectOfItWasLost(t *testing.T) {
	const surprise = "example.com/surprise"
	avoids := func(pod *corev1.PodTemplateSpec) {
		term := corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{{Key: surprise, Operator: corev1.NodeSelectorOpDoesNotExist}}}
		pod.Spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{term}},
		}}
	}
	for name, c := range map[string]struct {
		work  client.Object
		nodes int
	}{"a gang": {h.Gang("train", 2, h.WholeNode, avoids), 2}, "a pod": {h.Pod("train", h.WholeNode, avoids), 1}} {
		t.Run(name, func(t *testing.T) {
			env := start(t, "bootSeconds: 4", "1h", func(pool *v1beta1.EFANodePoolSpec) { pool.Timeouts.Bind = "1h" })
			env.Create(c.work)
			env.Eventually(func() error { return h.Is("claims", len(env.Claims()), c.nodes) })
			env.Controller().Kill()
			env.Eventually(func() error { return h.Is("nodes", len(env.Nodes(client.HasLabels{v1beta1.LabelPool})), c.nodes) })
			env.Kubectl("label", "nodes", "--selector", v1beta1.LabelPool, surprise+"=true")
			env.StartController()
			env.Kubectl("wait", "--for=condition=Ready", "efanodeclaims", "--all")

			t.Log("no plan puts the pods on these nodes again, and nothing in the cluster says whom they were for")
			env.Controller().Kill()
			env.Lose(env.Backup()...)
			env.UpdatePool(func(pool *v1beta1.EFANodePoolSpec) { pool.Timeouts.Bind = "2s" })
			env.StartController()
			record(env, "train", func(s *v1beta1.EFAWorkloadStatus) error {
				return h.Is("fruitless nodes", int(lo.FromPtr(s.Fruitless).Nodes), c.nodes)
			})
			env.Must(h.Is("instances", env.Bought(), c.nodes))
		})
	}
}
