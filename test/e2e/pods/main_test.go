// Package pods tests that Weft's plans agree with the real scheduler, and with what weft plan prints.
package pods

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/weft-efa/weft/pkg/apis/v1beta1"
	h "github.com/weft-efa/weft/test/harness"
)

var suite h.Suite

func TestMain(m *testing.M) { os.Exit(suite.Run(m)) }

// addPool creates a pool of the default class, with more fields as YAML.
func addPool(env *h.Env, name, fields string) {
	pool := &v1beta1.EFANodePool{ObjectMeta: metav1.ObjectMeta{Name: name}}
	pool.Spec.NodeClassRef.Name = "default"
	env.Must(yaml.UnmarshalStrict([]byte(fields), &pool.Spec))
	env.Create(pool)
}

// withSpec lays YAML over a pod's spec.
func withSpec(env *h.Env, fields string) h.PodOption {
	return func(pod *corev1.PodTemplateSpec) { env.Must(yaml.UnmarshalStrict([]byte(fields), &pod.Spec)) }
}

// createReplicas creates bare pods with the label app=name.
func createReplicas(env *h.Env, name string, count int, options ...h.PodOption) {
	for i := range count {
		pod := h.Pod(name, options...)
		pod.Name = fmt.Sprint(name, "-", i)
		env.Create(pod)
	}
}

// startOnceAllWait starts the controller when the scheduler has refused every pod, so that one plan covers them all.
func startOnceAllWait(env *h.Env) {
	env.Eventually(func() error {
		for _, pod := range env.Pods() {
			if pod.Spec.NodeName == "" && !slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
				return c.Reason == corev1.PodReasonUnschedulable
			}) {
				return fmt.Errorf("the scheduler has not refused %s", pod.Name)
			}
		}
		return nil
	})
	// On a small machine, a burst of nodes can keep the API server from renewing a lease in time.
	env.StartController("BATCH_IDLE=100ms", "LEADER_ELECTION=false")
}

// waitForMany waits for at least count pods to run. It allows for a small machine to bring up dozens of nodes.
func waitForMany(env *h.Env, count int, options ...client.ListOption) {
	env.EventuallyWithin(4*time.Minute, func() error {
		running := env.Pods(append(options, client.MatchingFields{"status.phase": string(corev1.PodRunning)})...)
		return h.Is("running pods", min(len(running), count), count)
	})
}

// estimate is the output of weft plan.
type estimate struct {
	HourlyCost float64
	Launches   []struct {
		InstanceType, Zone, CapacityType string
		Nodes                            [][]string
	}
	Existing []struct{ Node string }
	Unplaced []struct{ Pod, Reason string }
}

// plan runs weft plan on a manifest. It requires the exit code to tell whether a pod is unplaced.
func plan(env *h.Env, manifest string, flags ...string) estimate {
	program := cmp.Or(os.Getenv("WEFT_BINARY"), env.Sandbox.Controller.Path)
	cmd := exec.CommandContext(env.Context(), program, append([]string{"plan", "-f", "-", "-o", "json"}, flags...)...)
	var stderr bytes.Buffer
	cmd.Env, cmd.Stdin, cmd.Stderr = env.Sandbox.Env(), strings.NewReader(manifest), &stderr
	stdout, err := cmd.Output()
	var result estimate
	if decodeErr := json.Unmarshal(stdout, &result); decodeErr != nil {
		env.Must(fmt.Errorf("weft plan: %w: %s", errors.Join(err, decodeErr), &stderr))
	}
	env.Must(h.Is("exit code", cmd.ProcessState.ExitCode(), min(len(result.Unplaced), 1)))
	return result
}

// clusterManifests is all that an offline plan needs in order to see what the controller sees.
func clusterManifests(env *h.Env) string {
	return env.Kubectl("get", "pods,efanodepools,efanodeclasses", "-o", "yaml") + "---\n" + env.Kubectl("get", "daemonsets", "-A", "-o", "yaml")
}
