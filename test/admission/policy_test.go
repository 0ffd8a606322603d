// Package admission tests the chart's admission policy on a real API server.
package admission

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"sigs.k8s.io/yaml"

	"github.com/weft-efa/weft/internal/demand"
	"github.com/weft-efa/weft/internal/sandbox/checkout"
	"github.com/weft-efa/weft/internal/sandbox/controlplane"
	"github.com/weft-efa/weft/pkg/apis/v1beta1"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func helm(args ...string) (string, error) {
	root := must(checkout.Find())
	output, err := exec.Command(must(root.Program("helm")), append(args, "weft", root.Chart(), "--set", "clusterName=c,markPods.namespaces={ml,serving}")...).CombinedOutput()
	return string(output), err
}

const (
	efa      = `containers: [{name: c, image: i, resources: {limits: {vpc.amazonaws.com/efa: 4}}}]`
	required = `affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [%s]}}}, `
)

func TestPolicyMarksEFAPods(t *testing.T) {
	dir := t.TempDir()
	plane := must(controlplane.Start(t.Context(), controlplane.Options{Root: must(checkout.Find()), Dir: dir, LogDir: dir, APIServerArgs: []string{
		"--disable-admission-plugins=ServiceAccount",
		"--feature-gates=MutatingAdmissionPolicy=true", "--runtime-config=admissionregistration.k8s.io/v1beta1=true",
	}}))
	t.Cleanup(plane.Stop)
	kubeconfig, api := filepath.Join(dir, "admin"), must(kubernetes.NewForConfig(plane.Config))
	must(0, plane.WriteKubeconfig(kubeconfig, plane.Config.BearerToken, "default"))
	if output, err := helm("install", "--kubeconfig", kubeconfig); err != nil {
		t.Fatal(output)
	}
	for _, name := range []string{"ml", "other"} {
		must(api.CoreV1().Namespaces().Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{}))
	}
	admit := func(namespace, spec string) (before, after *corev1.Pod, err error) {
		before = &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "p"}}
		must(0, yaml.UnmarshalStrict([]byte("{"+spec+"}"), &before.Spec))
		after, err = api.CoreV1().Pods(namespace).Create(t.Context(), before, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		return before, after, err
	}
	var last error
	if wait.PollUntilContextTimeout(t.Context(), 100*time.Millisecond, 2*time.Minute, true, func(context.Context) (bool, error) {
		var pod *corev1.Pod
		_, pod, last = admit("ml", efa)
		return last == nil && pod.Spec.Affinity != nil, nil
	}) != nil {
		t.Fatalf("the policy did not take effect: %v", last)
	}

	t.Run("doctor only warns of Karpenter", func(t *testing.T) { doctorOnlyWarnsOfKarpenter(t, kubeconfig) })

	inZone := `{matchExpressions: [{key: zone, operator: In, values: [a]}]}`
	for _, test := range []struct {
		name, namespace, spec string
		marked                bool
	}{
		{"no affinity", "ml", efa, true},
		{"a pod affinity", "ml", `affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone}]}}, ` + efa, true},
		{"a preference", "ml", `affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, preference: ` + inZone + `}]}}, ` + efa, true},
		{"several terms", "ml", fmt.Sprintf(required, inZone+`, {matchFields: [{key: metadata.name, operator: In, values: [node]}]}`) + efa, true},
		{"a sidecar", "ml", `containers: [{name: main, image: i}], init` + strings.Replace(efa, "containers", "Containers", 1), true},
		{"it avoids a pool of Karpenter's", "ml", fmt.Sprintf(required, `{matchExpressions: [{key: karpenter.sh/nodepool, operator: NotIn, values: [x]}]}`) + efa, true},
		{"another namespace", "other", efa, false},
		{"no EFA", "ml", `containers: [{name: c, image: i}]`, false},
		{"zero EFAs", "ml", strings.Replace(efa, "4", "0", 1), false},
		{"it selects a host", "ml", `nodeSelector: {kubernetes.io/hostname: node}, ` + efa, false},
		{"it has a node", "ml", `nodeName: node, ` + efa, false},
		{"it selects a pool of Karpenter's", "ml", `nodeSelector: {karpenter.sh/nodepool: gpu}, ` + efa, false},
		{"it requires a node group", "ml", fmt.Sprintf(required, `{matchExpressions: [{key: eks.amazonaws.com/nodegroup, operator: In, values: [gpu]}]}`) + efa, false},
	} {
		t.Run(test.name, func(t *testing.T) {
			before, after, err := admit(test.namespace, test.spec)
			if err != nil {
				t.Fatal(err)
			}
			for _, labels := range []map[string]string{{"zone": "a"}, {"zone": "b"}, {"karpenter.sh/nodepool": "gpu", "eks.amazonaws.com/nodegroup": "gpu"}} {
				for _, name := range []string{"node", "another"} {
					node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}}
					fits := func(pod *corev1.Pod) bool { return must(nodeaffinity.GetRequiredNodeAffinity(pod).Match(node)) }
					delete(labels, v1beta1.LabelPool)
					if want := fits(before) && !test.marked; fits(after) != want {
						t.Errorf("it fits another's node %s with %v: %t", name, labels, !want)
					}
					if labels[v1beta1.LabelPool] = "default"; fits(after) != fits(before) {
						t.Errorf("it fits Weft's node %s with %v: %t", name, labels, fits(after))
					}
				}
			}
			if after.Spec.Containers, after.Spec.InitContainers = nil, nil; demand.Wanted(after) != test.marked {
				t.Errorf("Weft takes %v for its own mark: %t", after.Spec.Affinity, !test.marked)
			}
		})
	}
}

func TestPolicyIsRefusedWhereItCannotWork(t *testing.T) {
	if output, err := helm("template"); err == nil || !strings.Contains(output, "needs MutatingAdmissionPolicy") {
		t.Errorf("with no such API: %v: %s", err, output)
	}
	output, err := helm("template", "--api-versions", "admissionregistration.k8s.io/v1/MutatingAdmissionPolicy", "--set", "observeOnly=true")
	if err != nil || strings.Contains(output, "MutatingAdmissionPolicy") {
		t.Errorf("an observer changes pods, or fails: %v", err)
	}
}
