package demand_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/weft-efa/weft/internal/demand"
)

func inJobSet(role, index string) option {
	return all(ownedBy("batch/v1", "Job", "s-"+role+"-"+index), label("jobset.sigs.k8s.io/jobset-name", "s"),
		label("jobset.sigs.k8s.io/replicatedjob-name", role), label("jobset.sigs.k8s.io/job-index", index))
}

func inGroup(group, worker string) option {
	const prefix = "leaderworkerset.sigs.k8s.io/"
	return all(ownedBy("apps/v1", "StatefulSet", "l"), label(prefix+"name", "l"), label(prefix+"group-index", group),
		label(prefix+"worker-index", worker), annotation(prefix+"size", "4"))
}

func inKubeflow(operator, key, role string) option {
	const prefix = "training.kubeflow.org/"
	return all(label(prefix+"job-name", "k"), label(prefix+"operator-name", operator), label(prefix+key, role))
}

func inRay(cluster, nodeType, group string) option {
	return all(label("ray.io/cluster", cluster), label("ray.io/node-type", nodeType), label("ray.io/group", group))
}

func jobSet(workers, status string) string {
	return object("jobset.x-k8s.io/v1alpha2", "JobSet", "s", `spec: {replicatedJobs: [
  {name: driver, template: {spec: {template: SMALL}}},
  {name: work, replicas: 2, `+workers+` template: {spec: {parallelism: 3, completions: 3, template: EFA}}}]}
status: {replicatedJobsStatus: [`+status+`]}`)
}

func rayCluster(name, group string) string {
	return object("ray.io/v1", "RayCluster", name, "spec: {headGroupSpec: {template: SMALL}, workerGroupSpecs: [{groupName: g, "+group+"}]}")
}

func TestJobSet(t *testing.T) {
	const afterDriver = "dependsOn: [{name: driver, status: Complete}],"
	const exclusive = "alpha.jobset.sigs.k8s.io/exclusive-topology"
	plain, driver := []string{jobSet("", "")}, all(small, inJobSet("driver", "0"))
	ownZone := annotation(exclusive, corev1.LabelTopologyZone)
	check(t, map[string]scene{
		"from the driver alone": {plain, pods(pod("d", driver)), "ml/s [triggered] 1+0c 0+6"},
		"from a worker":         {plain, pods(pod("w", inJobSet("work", "0"))), "ml/s [triggered] 1+5 0+1c"},
		"the driver is bound":   {plain, pods(pod("d", driver, on("n"))), "ml/s [] 0+6 bound=1"},
		"Jobs have succeeded": {
			[]string{jobSet("", "{name: driver, succeeded: 1}, {name: work, succeeded: 1}")}, pods(pod("w", inJobSet("work", "1"))), "ml/s [triggered] 1+2",
		},
		"an earlier stage runs": {[]string{jobSet(afterDriver, "")}, pods(pod("d", driver)), ""},
		"that stage is over":    {[]string{jobSet(afterDriver, "{name: driver, succeeded: 1}")}, pods(pod("w", inJobSet("work", "0"))), "ml/s [triggered] 1+5"},
		"a zone for each Job": {
			[]string{withMetadata(plain[0], "annotations: {"+exclusive+": topology.kubernetes.io/zone}")},
			pods(pod("a", inJobSet("work", "0"), ownZone), pod("b", inJobSet("work", "1"), ownZone)),
			"ml/s-work-0 [triggered] 1+2; ml/s-work-1 [triggered] 1+2",
		},
		"wrapped in a pod group": {plain, pods(pod("d", driver, annotation("pod-group-name", "pg-s-1234"))), "ml/s [declared triggered] 1+0c 0+6"},
		"unreadable":             {nil, pods(pod("w", inJobSet("work", "0"))), "ml/s [triggered zoneOnly] 1+0"},
	})
}

func TestLeaderWorkerSet(t *testing.T) {
	set := func(leader string) []string {
		return []string{object("leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet", "l", "spec: {replicas: 2, leaderWorkerTemplate: {size: 4, "+leader+" workerTemplate: EFA}}")}
	}
	check(t, map[string]scene{
		"a gang for each group": {set(""), pods(pod("a", inGroup("0", "0")), pod("b", inGroup("1", "0"))), "ml/l-0 [triggered] 1+3; ml/l-1 [triggered] 1+3"},
		"a leader without EFA":  {set("leaderTemplate: SMALL,"), pods(pod("a", small, inGroup("0", "0"))), "ml/l-0 [triggered] 1+0c 0+3"},
		"unreadable":            {nil, pods(pod("a", inGroup("1", "0")), pod("b", inGroup("1", "1"))), "ml/l-1 [triggered] 2+2"},
	})
}

func TestKubeflow(t *testing.T) {
	pytorch := func(status string) []string {
		return []string{object("kubeflow.org/v1", "PyTorchJob", "k", "spec: {pytorchReplicaSpecs: {Master: {template: EFA}, Worker: {replicas: 3, template: EFA}}}\n"+status)}
	}
	mpi := []string{object("kubeflow.org/v2beta1", "MPIJob", "k", "spec: {mpiReplicaSpecs: {Launcher: {template: SMALL}, Worker: {replicas: 2, template: EFA}}}")}
	master := inKubeflow("pytorchjob-controller", "replica-type", "master")
	check(t, map[string]scene{
		"roles of one shape merge": {pytorch(""), pods(pod("m", master)), "ml/k [triggered] 1+3"},
		"workers have succeeded":   {pytorch("status: {replicaStatuses: {Worker: {succeeded: 2}}}"), pods(pod("m", master)), "ml/k [triggered] 1+1"},
		"the launcher is first":    {mpi, pods(pod("l", small, ofJob, inKubeflow("mpi-operator", "job-role", "launcher"))), "ml/k [triggered] 1+0c 0+2"},
		"the launcher is last":     {mpi, pods(pod("w", inKubeflow("mpi-operator", "job-role", "worker"))), "ml/k [triggered] 1+1 0+1c"},
	})
}

func TestRay(t *testing.T) {
	head := pods(pod("h", small, inRay("r", "head", "headgroup")))
	check(t, map[string]scene{
		"from the head alone": {[]string{rayCluster("r", "replicas: 2, numOfHosts: 2, template: EFA")}, head, "ml/r [triggered] 1+0c 0+4"},
		"at least a minimum":  {[]string{rayCluster("r", "minReplicas: 3, template: EFA")}, head, "ml/r [triggered] 1+0c 0+3"},
		"at most a maximum":   {[]string{rayCluster("r", "replicas: 9, maxReplicas: 3, template: EFA")}, head, "ml/r [triggered] 1+0c 0+3"},
		"scaled to zero":      {[]string{rayCluster("r", "replicas: 0, template: EFA")}, head, ""},
		"without EFA":         {[]string{rayCluster("r", "replicas: 2, template: SMALL")}, head, ""},
	})
}

func TestVolcanoJob(t *testing.T) {
	job := object("batch.volcano.sh/v1alpha1", "Job", "v", "spec: {tasks: [{name: m, replicas: 1, template: SMALL}, {name: w, replicas: 3, template: EFA}]}")
	member := all(ownedBy("batch.volcano.sh/v1alpha1", "Job", "v"), annotation("volcano.sh/task-spec", "w"), annotation("scheduling.k8s.io/group-name", "v-1"))
	group := object("scheduling.volcano.sh/v1beta1", "PodGroup", "v-1", "spec: {minMember: 4}")
	check(t, map[string]scene{
		"readable":       {[]string{job, group}, pods(pod("w", member)), "ml/v [declared triggered] 1+2 0+1c"},
		"only its group": {[]string{group}, pods(pod("w", member)), "ml/v-1 [declared triggered] 1+3"},
	})
}

func TestTheOwnerIsWhatTheUserSubmitted(t *testing.T) {
	gang := func(owner string, member option) *demand.Gang {
		return demand.Build(demand.Input{Owners: ownersOf(t, owner), Pods: pods(pod("a", member))}).Gangs[0]
	}
	attempt := func(cluster string) *demand.Gang {
		owner := withMetadata(rayCluster(cluster, "replicas: 1, template: EFA"), "ownerReferences: [{apiVersion: ray.io/v1, kind: RayJob, name: tune, controller: true}]")
		return gang(owner, inRay(cluster, "worker", "g"))
	}
	if first, retry := attempt("tune-abc"), attempt("tune-xyz"); first.ID != retry.ID || first.Name != "ml/tune" || first.Owner.Kind != "RayJob" {
		t.Errorf("a RayJob's attempts gave %+v and %+v", first.GangReference, retry.GangReference)
	}
	set := withMetadata(jobSet("", ""), "ownerReferences: [{apiVersion: trainer.kubeflow.org/v1alpha1, kind: TrainJob, name: s, controller: true}]")
	if owner := gang(set, inJobSet("work", "0")).Owner; owner.Kind != "TrainJob" {
		t.Errorf("a TrainJob's gang is owned by %+v", owner)
	}
	if owner := gang(indexedJob(1, ""), all(ownedBy("apps/v1", "ReplicaSet", "r"), inGang("g", "2"))).Owner; owner.Name != "r" {
		t.Errorf("an annotated gang is owned by %+v", owner)
	}
}
