//go:build conformance

// Package operators has the real JobSet, LeaderWorkerSet, KubeRay and Kubeflow operators run the example jobs in the sandbox.
package operators

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/weft-efa/weft/internal/sandbox/awssim"
	"github.com/weft-efa/weft/test/conformance/operator"
	h "github.com/weft-efa/weft/test/harness"
)

var suite h.Suite

func TestMain(m *testing.M) { os.Exit(suite.Run(m)) }

// start runs an operator whose configuration is of the given API version, with its webhooks.
func start(t *testing.T, program, configVersion, manifests string) *h.Env {
	t.Helper()
	env := suite.New(t, h.Options{})
	operator.StartKubebuilt(t, env, program, configVersion, manifests)
	return env
}

// submit applies an example, and returns the job, which comes last.
func submit(env *h.Env, example string, oldAndNew ...string) client.Object {
	objects := operator.Apply(env, filepath.Join("jobs", example+".yaml"), oldAndNew...)
	return objects[len(objects)-1]
}

// runsTogether waits for the pods to run, and requires that they are in one placement group.
func runsTogether(env *h.Env, count int, selector client.MatchingLabels) []corev1.Pod {
	pods := env.WaitForPods(count, corev1.PodRunning, selector)
	groupOf, groups := map[string]string{}, map[string]bool{}
	for _, instance := range env.LiveInstances() {
		groupOf[instance.PrivateDNSName] = instance.PlacementGroup
	}
	for i := range pods {
		groups[groupOf[pods[i].Spec.NodeName]] = true
	}
	env.Must(errors.Join(h.Is("placement groups", len(groups), 1), h.Is("a pod is in none", groups[""], false)))
	return pods
}

func boughtOnce(env *h.Env, instances, gangs, shapesEach int) {
	env.BuysNoMore(instances)
	env.Must(errors.Join(
		h.Is("Fleet calls", len(env.Calls("CreateFleet")), gangs*shapesEach), h.Is("placement groups", len(env.Cloud.PlacementGroups()), gangs),
	))
}

func startJobSet(t *testing.T) *h.Env {
	return start(t, "jobset", "config.jobset.x-k8s.io/v1alpha1", "config/components")
}

func TestJobSetRunsAndRestartsOnItsNodes(t *testing.T) {
	env := startJobSet(t)
	set := submit(env, "jobset", "spec:\n  replicatedJobs:", "spec:\n  failurePolicy: {maxRestarts: 1}\n  replicatedJobs:",
		"completions: 2", "backoffLimit: 0\n          completions: 2")
	workers := client.MatchingLabels{"jobset.sigs.k8s.io/replicatedjob-name": "workers"}
	pods := runsTogether(env, 4, workers)
	env.WaitForPods(5, corev1.PodRunning)
	env.WaitForEvent(set, "Launching", "4 x "+h.P5)

	env.Delete(&pods[0])
	workers["jobset.sigs.k8s.io/restart-attempt"] = "1"
	runsTogether(env, 4, workers)
	boughtOnce(env, 4, 1, 1)
}

// The operator's webhook refuses a Job's other pods until its first is bound.
func TestJobSetWithExclusivePlacementLaunchesFromItsLeaders(t *testing.T) {
	env := startJobSet(t)
	submit(env, "jobset", "name: pretrain", "name: pretrain\n  annotations: {alpha.jobset.sigs.k8s.io/exclusive-topology: topology.kubernetes.io/zone}")
	var zones []string
	for _, index := range []string{"0", "1"} {
		pods := runsTogether(env, 2, client.MatchingLabels{"jobset.sigs.k8s.io/replicatedjob-name": "workers", "jobset.sigs.k8s.io/job-index": index})
		zones = append(zones, env.ZonesOf(pods)...)
	}
	env.Must(h.Is("the Jobs share a zone", zones[0] == zones[1], false))

	// The driver needs a zone to itself too, and the scheduler may give it one in which Weft has just launched.
	driver := env.WaitForPods(1, corev1.PodRunning, client.MatchingLabels{"jobset.sigs.k8s.io/replicatedjob-name": "driver"})
	moved := lo.CountBy(env.Cloud.Instances(), func(i awssim.Instance) bool { return i.Zone == env.ZonesOf(driver)[0] })
	env.WaitForInstances(4)
	env.BuysNoMore(4 + min(moved, 2))
}

func TestLeaderWorkerSetRunsAGangForEachGroup(t *testing.T) {
	for name, test := range map[string]struct {
		edit   []string
		shapes int
	}{
		"all pods at once":          {shapes: 1},
		"workers wait for a leader": {[]string{"replicas: 2", "replicas: 2\n  startupPolicy: LeaderReady"}, 1},
		// The operator gives a leader an affinity that its workers lack.
		"each group has its own zone": {[]string{
			"name: serve", "name: serve\n  annotations: {leaderworkerset.sigs.k8s.io/exclusive-topology: topology.kubernetes.io/zone}",
		}, 2},
	} {
		t.Run(name, func(t *testing.T) {
			env := start(t, "lws", "config.lws.x-k8s.io/v1alpha1", "config")
			set := submit(env, "leaderworkerset", test.edit...)
			for _, group := range []string{"0", "1"} {
				runsTogether(env, 2, client.MatchingLabels{"leaderworkerset.sigs.k8s.io/group-index": group})
				env.WaitForEvent(set, "Launching", "serve-"+group)
			}
			boughtOnce(env, 4, 2, test.shapes)
		})
	}
}

// The MPI operator always listens on port 8080, which must be free.
func TestMPIJobRuns(t *testing.T) {
	env := suite.New(t, h.Options{})
	source := operator.Source(t, "operators", "github.com/kubeflow/mpi-operator")
	operator.Start(t, env, operator.Spec{
		Program: "mpi-operator", Args: []string{"--lock-namespace", env.Namespace},
		CRDs: []string{filepath.Join(source, "manifests", "base", "kubeflow.org_mpijobs.yaml")},
	})
	job := submit(env, "mpijob")
	runsTogether(env, 2, client.MatchingLabels{"training.kubeflow.org/job-role": "worker"})
	env.WaitForPods(1, corev1.PodRunning, client.MatchingLabels{"training.kubeflow.org/job-role": "launcher"})
	env.WaitForEvent(job, "Launching", "2 x "+h.P5)
	env.WaitForEvent(job, "MPIJobRunning")
	boughtOnce(env, 2, 1, 1)
}
