package harness

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/weft-efa/weft/internal/sandbox/awssim"
)

// Pods lists the pods in the test's namespace.
func (e *Env) Pods(options ...client.ListOption) []corev1.Pod {
	e.t.Helper()
	var pods corev1.PodList
	e.Must(e.Client.List(e.Context(), &pods, append([]client.ListOption{client.InNamespace(e.Namespace)}, options...)...))
	return pods.Items
}

// WaitForPods waits until exactly count pods that are not being deleted are in the phase, and returns them.
func (e *Env) WaitForPods(count int, phase corev1.PodPhase, options ...client.ListOption) (pods []corev1.Pod) {
	e.t.Helper()
	e.Eventually(func() error {
		pods = slices.DeleteFunc(e.Pods(options...), func(pod corev1.Pod) bool {
			return pod.Status.Phase != phase || pod.DeletionTimestamp != nil
		})
		if len(pods) != count {
			return fmt.Errorf("%d pods are %s, want %d", len(pods), phase, count)
		}
		return nil
	})
	return pods
}

// Nodes lists the nodes, apart from the two ordinary ones that the sandbox starts with.
func (e *Env) Nodes(options ...client.ListOption) []corev1.Node {
	e.t.Helper()
	var nodes corev1.NodeList
	e.Must(e.Client.List(e.Context(), &nodes, options...))
	return slices.DeleteFunc(nodes.Items, func(node corev1.Node) bool { return e.suite.baseline.original(&node) != nil })
}

// LiveInstances lists the instances that are pending or running.
func (e *Env) LiveInstances() []awssim.Instance {
	return slices.DeleteFunc(slices.Clone(e.Cloud.Instances()), func(instance awssim.Instance) bool { return !instance.Live() })
}

// Calls lists the AWS calls of one action.
func (e *Env) Calls(action string) []awssim.Call {
	return slices.DeleteFunc(slices.Clone(e.Cloud.Calls()), func(call awssim.Call) bool { return call.Action != action })
}

// Events lists the events about an object that has been created or read.
func (e *Env) Events(object client.Object) []corev1.Event {
	e.t.Helper()
	var events corev1.EventList
	e.Must(e.Client.List(e.Context(), &events, client.MatchingFields{"involvedObject.uid": string(object.GetUID())}))
	return events.Items
}

// WaitForEvent waits for an event about the object whose "reason: message" holds every one of the texts.
func (e *Env) WaitForEvent(object client.Object, texts ...string) (found corev1.Event) {
	e.t.Helper()
	e.Eventually(func() error {
		var seen []string
		for _, found = range e.Events(object) {
			line := found.Reason + ": " + found.Message
			if !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(line, text) }) {
				return nil
			}
			seen = append(seen, line)
		}
		return fmt.Errorf("no event about %s holds %q; its events are %q", object.GetName(), texts, seen)
	})
	return found
}

// Metric sums the controller's samples of a name that have the labels, given as name=value. It is 0 if there are
// none. Read a histogram by its _count, _sum and _bucket names.
func (e *Env) Metric(name string, labels ...string) (sum float64) {
	e.t.Helper()
	for _, sample := range e.Metrics() {
		lacks := func(label string) bool {
			key, value, _ := strings.Cut(label, "=")
			return string(sample.Metric[model.LabelName(key)]) != value
		}
		if string(sample.Metric[model.MetricNameLabel]) == name && !slices.ContainsFunc(labels, lacks) {
			sum += float64(sample.Value)
		}
	}
	return sum
}

// Metrics scrapes the oldest running controller.
func (e *Env) Metrics() (all model.Vector) {
	e.t.Helper()
	response, err := http.Get(e.Controller().spec.MetricsURL())
	e.Must(err)
	defer func() { _ = response.Body.Close() }()
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(response.Body)
	e.Must(err)
	for _, family := range families {
		samples, err := expfmt.ExtractSamples(&expfmt.DecodeOptions{}, family)
		e.Must(err)
		all = append(all, samples...)
	}
	return all
}
