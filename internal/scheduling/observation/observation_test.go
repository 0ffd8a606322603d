package observation_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/weft-efa/weft/internal/catalog"
	"github.com/weft-efa/weft/internal/scheduling/clustertest"
	"github.com/weft-efa/weft/internal/scheduling/observation"
	"github.com/weft-efa/weft/internal/scheduling/workloads"
	"github.com/weft-efa/weft/pkg/apis/v1beta1"
)

const patience = time.Minute

// cluster has another autoscaler's nodes. Weft's pool sells small nodes at $2 and large ones at $3, in zone a.
type cluster struct {
	*clustertest.Cluster
}

// gang adds a gang whose pods each fill a small node. A pod runs on a large node in its zone, or waits if that is empty.
func (c cluster) gang(zones ...string) {
	for _, zone := range zones {
		pod := c.Pod(nil, 30)
		pod.Annotations[v1beta1.AnnotationGang], pod.Annotations[v1beta1.AnnotationGangSize] = "train", strconv.Itoa(len(zones))
		pod.Spec.NodeSelector, pod.Status.Phase = map[string]string{}, corev1.PodPending
		pod.Spec.Containers[0].Resources.Requests[v1beta1.ResourceEFA] = resource.MustParse("1")
		if zone == "" {
			continue
		}
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "node-of-" + pod.Name, Labels: map[string]string{
			corev1.LabelTopologyZone: zone, corev1.LabelInstanceTypeStable: clustertest.Large, "karpenter.sh/nodepool": "efa",
		}}}
		c.Nodes, pod.Spec.NodeName = append(c.Nodes, node), node.Name
		pod.Status = corev1.PodStatus{Phase: corev1.PodRunning, StartTime: new(metav1.NewTime(c.Now.Add(-patience)))}
	}
}

func (c cluster) observe(stored workloads.Records) observation.Result {
	view, tracker := c.View()
	return observation.Observe(observation.Input{
		View: view, Records: stored, PartlyStartedAfter: patience, Tracker: tracker, Keep: workloads.Policy{KeepFor: time.Hour, KeepMost: 1},
		Types: []*catalog.InstanceType{{Name: clustertest.Large, Price: 3, SpotPrices: map[string]float64{"a": 1}}},
	})
}

func summary(records workloads.Records) string {
	var lines []string
	for _, record := range records {
		s := record.Status
		lines = append(lines, fmt.Sprintf("%s/%s, $%s beside $%s", s.Phase, s.Reason, s.Observed.Hourly, s.Observed.PlannedHourly))
	}
	return strings.Join(lines, "\n")
}

func TestJobIsComparedWithThePlan(t *testing.T) {
	for _, test := range []struct {
		name   string
		zones  []string
		change func(cluster)
		want   string
	}{
		{name: "it waits", zones: []string{"", ""}, want: "Waiting/Observed, $ beside $4.00"},
		{name: "it runs", zones: []string{"a", "a"}, want: "Running/, $6.00 beside $4.00"},
		{name: "it is in two zones", zones: []string{"a", "b"}, want: "Degraded/Split, $6.00 beside $4.00"},
		{name: "one pod has long had no node", zones: []string{"a", ""}, want: "Degraded/PartlyStarted, $3.00 beside $4.00"},
		{name: "one pod has only just got a node", zones: []string{"a", ""}, want: "Starting/Observed, $3.00 beside $4.00",
			change: func(c cluster) { c.Now = c.Now.Add(-time.Second) }},
		{name: "a node is spot", zones: []string{"a", "a"}, want: "Running/, $4.00 beside $4.00",
			change: func(c cluster) { c.Nodes[0].Labels["eks.amazonaws.com/capacityType"] = "SPOT" }},
		{name: "a node has no known price", zones: []string{"a", "a"}, want: "Running/, $ beside $4.00",
			change: func(c cluster) { c.Nodes[0].Labels[corev1.LabelInstanceTypeStable] = "new.large" }},
		{name: "it picks another's pool", zones: []string{"a"}, want: "Running/, $3.00 beside $3.00",
			change: func(c cluster) { c.Pods[0].Spec.NodeSelector["karpenter.sh/nodepool"] = "efa" }},
		{name: "it picks another's pool, which has served one pod", zones: []string{"a", ""}, want: "Degraded/PartlyStarted, $3.00 beside $6.00",
			change: func(c cluster) {
				for _, pod := range c.Pods {
					pod.Spec.NodeSelector["karpenter.sh/nodepool"] = "efa"
				}
			}},
		{name: "it picks another's pool by affinity", zones: []string{"a", ""}, want: "Degraded/PartlyStarted, $3.00 beside $6.00",
			change: func(c cluster) {
				for _, pod := range c.Pods {
					pool := corev1.NodeSelectorRequirement{Key: "karpenter.sh/nodepool", Operator: corev1.NodeSelectorOpIn, Values: []string{"efa"}}
					pod.Spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{
						NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{pool}}},
					}}}
				}
			}},
		{name: "Weft would refuse it", zones: []string{"", ""}, want: "Waiting/LimitReached, $ beside $",
			change: func(c cluster) { c.Pool.Spec.Limits.Nodes = new(int32(1)) }},
	} {
		t.Run(test.name, func(t *testing.T) {
			c := cluster{clustertest.New()}
			if c.gang(test.zones...); test.change != nil {
				test.change(c)
			}
			if got := summary(c.observe(nil).Records); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestRecordIsWrittenOnceAndOutlivesItsJob(t *testing.T) {
	c := cluster{clustertest.New()}
	c.gang("a", "b")
	first := c.observe(nil).Records
	c.Now = c.Now.Add(time.Hour)
	for name, record := range c.observe(first).Records {
		if record != first[name] {
			t.Errorf("nothing changed, and %s is to be written again", name)
		}
	}
	c.Pods = nil
	if got, want := summary(c.observe(first).Records), "Finished/, $6.00 beside $4.00"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
