package harness_test

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestJobRunsToCompletion(t *testing.T) {
	env := bare(t, "")
	job := env.CreateYAML(`
apiVersion: batch/v1
kind: Job
metadata: {name: short}
spec:
  completions: 2
  parallelism: 2
  template:
    metadata:
      annotations: {sandbox.weft.sh/run-for: 200ms}
    spec:
      restartPolicy: Never
      initContainers: [{name: setup, image: example}]
      containers: [{name: main, image: example}]
`)[0]
	env.WaitForPods(2, corev1.PodSucceeded)
	env.WaitForEvent(job, "Completed")
}

func TestKubeletRejectsWhatDoesNotFit(t *testing.T) {
	env := bare(t, "")
	bound := func(name string, resource corev1.ResourceName, amount string) *corev1.Pod {
		pod := newPod(name, resource, amount)
		pod.Spec.NodeName = "ordinary-us-east-1a"
		env.Create(pod)
		return pod
	}
	first := bound("a", "cpu", "5")
	env.WaitForPods(1, corev1.PodRunning)
	bound("b", "cpu", "5")
	bound("c", efa, "1")
	var reasons []string
	for _, pod := range env.WaitForPods(2, corev1.PodFailed) {
		reasons = append(reasons, pod.Status.Reason)
	}
	if want := []string{"OutOfcpu", "OutOf" + efa}; !slices.Equal(reasons, want) {
		t.Errorf("the reasons are %q, want %q", reasons, want)
	}

	env.Delete(first)
	env.Eventually(gone(env, first))
	bound("d", "cpu", "5")
	env.WaitForPods(1, corev1.PodRunning)
}
