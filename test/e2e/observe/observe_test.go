// Package observe tests --observe-only, with the chart's rights and the role that are meant for it.
package observe

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/weft-efa/weft/internal/demand"
	"github.com/weft-efa/weft/internal/sandbox"
	"github.com/weft-efa/weft/pkg/apis/v1beta1"
	h "github.com/weft-efa/weft/test/harness"
)

var suite = h.Suite{Sandbox: sandbox.Options{ChartValues: []string{"observeOnly=true", "patchDaemonSets=true"}}}

func TestMain(m *testing.M) { os.Exit(suite.Run(m)) }

// serve does as another autoscaler and the scheduler would: it gives a pod a node of its own.
func serve(env *h.Env, pod *corev1.Pod, zone string) {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: pod.Name, Labels: map[string]string{
		corev1.LabelTopologyZone: zone, corev1.LabelInstanceTypeStable: h.P5, "karpenter.sh/nodepool": "gpu",
	}}}
	node.Spec.Unschedulable = true
	node.Status.Capacity = demand.Requests(pod)
	node.Status.Capacity[corev1.ResourcePods] = resource.MustParse("10")
	env.Create(node)
	env.Must(env.Client.SubResource("binding").Create(env.Context(), pod, &corev1.Binding{Target: corev1.ObjectReference{Name: node.Name}}))
}

func reports(env *h.Env, owner, want string) {
	env.Eventually(func() error {
		for _, record := range env.Workloads() {
			if s := record.Status; record.Spec.Owner.Name == owner && s.Observed != nil {
				return h.Is(owner, fmt.Sprintf("%s %s %d/%d has %q, plan %q", s.Phase, s.Reason, s.Pods.Bound, s.Pods.Wanted, s.Observed.Hourly, s.Observed.PlannedHourly), want)
			}
		}
		return fmt.Errorf("%s has no record", owner)
	})
}

func TestObserverReportsAndChangesNothing(t *testing.T) {
	env := suite.New(t, h.Options{ControllerEnv: []string{"RETRY_AFTER=1s"}})
	env.UpdatePool(func(pool *v1beta1.EFANodePoolSpec) { pool.Limits.Nodes = new(int32(20)) })
	env.Create(&v1beta1.EFANodePool{ObjectMeta: metav1.ObjectMeta{Name: "fixed"}, Spec: v1beta1.EFANodePoolSpec{
		NodeClassRef: v1beta1.NodeClassReference{Name: "default"}, Replicas: new(int32(1)),
	}})
	waits, split := h.Gang("waits", 4, h.WholeNode), h.Gang("split", 2, h.WholeNode, h.Selects("karpenter.sh/nodepool", "gpu"))
	half := h.Gang("half", 2, h.WholeNode)
	env.Create(waits, split, half, h.Gang("huge", 21, h.WholeNode))

	reports(env, "waits", `Waiting Observed 0/4 has "", plan "220.16"`)
	env.WaitForEvent(waits, "Weft only observes. Weft would launch 4 x p5.48xlarge in us-east-1a (on-demand), at $220.16 an hour.")
	reports(env, "huge", `Waiting LimitReached 0/21 has "", plan ""`)

	pods := env.WaitForPods(2, corev1.PodPending, h.App("split"))
	serve(env, &pods[0], "us-east-1a")
	serve(env, &pods[1], "us-east-1b")
	serve(env, &env.WaitForPods(2, corev1.PodPending, h.App("half"))[0], "us-east-1b")
	reports(env, "split", `Degraded Split 2/2 has "110.08", plan "110.08"`)
	reports(env, "half", `Degraded PartlyStarted 1/2 has "55.04", plan "110.08"`)
	env.WaitForEvent(split, "Its pods are in us-east-1a and us-east-1b", "Weft would launch 2 x p5.48xlarge")
	env.WaitForEvent(half, "Only 1 of its 2 pods have nodes", "at $55.04 an hour")
	env.Eventually(func() error {
		return errors.Join(
			h.Is("split gangs", env.Metric("weft_observed_gangs", "state=Split"), 1),
			h.Is("partly started gangs", env.Metric("weft_observed_gangs", "state=PartlyStarted"), 1),
			h.Is("cost", fmt.Sprintf("%.2f", env.Metric("weft_observed_hourly_cost_dollars")), "165.12"),
			h.Is("planned cost", fmt.Sprintf("%.2f", env.Metric("weft_planned_hourly_cost_dollars")), "440.32"))
	})

	t.Log("a job's record outlasts it, and a restart")
	env.Succeed(env.WaitForPods(2, corev1.PodRunning, h.App("split"))...)
	reports(env, "split", `Finished  0/0 has "110.08", plan "110.08"`)
	first := env.Controller()
	env.RestartController()
	env.Must(env.Client.Delete(env.Context(), waits, client.PropagationPolicy(metav1.DeletePropagationBackground)))
	reports(env, "waits", `Finished  0/0 has "", plan "220.16"`)
	reports(env, "split", `Finished  0/0 has "110.08", plan "110.08"`)

	for _, call := range env.Cloud.Calls() {
		reads := strings.HasPrefix(call.Action, "Describe") || strings.HasPrefix(call.Action, "Get")
		if call.AccessKey == sandbox.ControllerAccessKey && (!reads || call.Error != "") {
			t.Errorf("the controller called %s: %s", call.Action, call.Error)
		}
	}
	for _, controller := range []*h.Controller{first, env.Controller()} {
		log, err := os.ReadFile(controller.Log)
		env.Must(err)
		for line := range strings.Lines(string(log)) {
			if strings.Contains(line, "forbidden") || strings.Contains(line, "only observes") {
				t.Errorf("the controller tried a write: %s", line)
			}
		}
	}
	pool := &v1beta1.EFANodePool{ObjectMeta: metav1.ObjectMeta{Name: "fixed"}}
	env.Must(errors.Join(env.Get(pool), h.Is("finalizers", len(pool.Finalizers), 0), h.Is("launches", len(env.Launches()), 0), h.Is("instances", env.Bought(), 0)))
}

func TestObserverMayNotChangePodsOrNodes(t *testing.T) {
	env := suite.New(t, h.Options{NoController: true})
	rights := env.Kubectl("auth", "can-i", "--list", "--as", "system:serviceaccount:"+sandbox.Namespace+":weft")
	for line := range strings.Lines(rights) {
		kind, _, _ := strings.Cut(line, " ")
		writes := strings.Contains(line, "patch") || strings.Contains(line, "delete") || strings.Contains(line, "create") || strings.Contains(line, "update")
		own := strings.Contains(kind, "weft.sh") || strings.HasPrefix(kind, "events") || strings.HasPrefix(kind, "selfsubject")
		if writes && !own {
			t.Errorf("it has the right %s", line)
		}
	}
	env.Must(h.Is("the list has pods", strings.Contains(rights, "\npods "), true))
}

func createClaim(env *h.Env) {
	claim := &v1beta1.EFANodeClaim{ObjectMeta: metav1.ObjectMeta{Name: "i-0123456789abcdef0"}}
	claim.Spec.Machine = v1beta1.Machine{Pool: "default", NodeClass: "default", InstanceType: h.P5, Zone: "us-east-1a", CapacityType: v1beta1.CapacityOnDemand}
	claim.Spec.Booking.ID, claim.Spec.InstanceID, claim.Spec.EFAs = "b", claim.Name, 32
	env.Create(claim)
}

func TestObserverDoesNotTakeOverNodesThatCameWhileItStoodBy(t *testing.T) {
	env := suite.New(t, h.Options{})
	env.Kubectl("wait", "--for=condition=Ready", "efanodepool/default")
	leader, standby := env.Controller(), env.StartController()
	standby.MayExit()
	createClaim(env)
	leader.Stop()
	env.Eventually(func() error { return h.Is("it runs", standby.Running(), false) })
	log, err := os.ReadFile(standby.Log)
	env.Must(errors.Join(err, h.Is("it says why", strings.Contains(string(log), "nothing would ever remove"), true)))
}

func TestChartDoesNotTurnToObservingWhileThereAreNodes(t *testing.T) {
	env := suite.New(t, h.Options{NoController: true})
	upgrade := func() (string, error) {
		return env.Sandbox.Run(env.Context(), "helm", "upgrade", "weft", "../../../charts/weft", "--namespace", sandbox.Namespace, "--reuse-values", "--dry-run=server")
	}
	_, err := upgrade()
	env.Must(err)
	createClaim(env)
	if output, err := upgrade(); err == nil || !strings.Contains(output, "nothing would ever remove them") {
		t.Errorf("got %v: %s", err, output)
	}
}
