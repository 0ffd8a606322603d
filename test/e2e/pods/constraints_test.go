package pods

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/weft-efa/weft/pkg/apis/v1beta1"
	h "github.com/weft-efa/weft/test/harness"
)

const (
	// oneType allows only c6i.32xlarge, which offers 127 cpu and 179Gi of disk, in three zones.
	oneType = `requirements: [
  {key: node.kubernetes.io/instance-type, operator: In, values: [c6i.32xlarge]},
  {key: topology.kubernetes.io/zone, operator: In, values: [us-east-1a, us-east-1b, us-east-1c]}]`
	zone, host, instanceType = corev1.LabelTopologyZone, corev1.LabelHostname, corev1.LabelInstanceTypeStable
)

// constraint is some like pods in a pool of their own, and where they must end up.
type constraint struct {
	pool, spec string
	pods       int
	// nodes is how many the pool may buy. spread is the pods' count for each value of key, with any host name as "*".
	nodes       int
	key, spread string
}

// submit creates each constraint's pool and pods.
func submit(env *h.Env, constraints map[string]constraint) {
	for name, c := range constraints {
		addPool(env, name, c.pool)
		createReplicas(env, name, c.pods, withSpec(env, strings.ReplaceAll(c.spec, "SELF", "{matchLabels: {app: "+name+"}}")),
			h.Selects(v1beta1.LabelPool, name))
	}
}

// verify requires that the scheduler binds every pod, and that Weft did not have to buy for one a second time.
func verify(t *testing.T, env *h.Env, constraints map[string]constraint) {
	t.Helper()
	for _, name := range slices.Sorted(maps.Keys(constraints)) {
		c, counts := constraints[name], map[string]int{}
		waitForMany(env, c.pods, h.App(name))
		for _, pod := range env.Pods(h.App(name)) {
			counts[env.NodeOf(&pod).Labels[c.key]]++
		}
		var spread []string
		for value, count := range counts {
			if c.key == host {
				value = "*"
			}
			spread = append(spread, fmt.Sprint(value, "=", count))
		}
		slices.Sort(spread)
		nodes, planned := bought(env, name)
		if got := strings.Join(spread, " "); got != c.spread || nodes != c.nodes || planned > c.pods {
			t.Errorf("%s: bought %d nodes for %d pods, which run as %s; want %d for %d, as %s", name, nodes, planned, got, c.nodes, c.pods, c.spread)
		}
	}
}

// bought counts a pool's instances, and the pods that they were planned for.
func bought(env *h.Env, pool string) (nodes, pods int) {
	for _, launch := range env.Launches() {
		if launch.Spec.Pool != pool || len(launch.Status.InstanceIDs) == 0 {
			continue
		}
		nodes += len(launch.Status.InstanceIDs)
		for _, run := range launch.Spec.Nodes {
			for _, planned := range run.Pods {
				pods += int(run.Count * planned.Count)
			}
		}
	}
	return nodes, pods
}

func container(name, requests string, more ...string) string {
	return fmt.Sprintf("{name: %s, image: example.com/work, resources: {requests: {%s}}, %s}", name, requests, strings.Join(more, ", "))
}

func TestWhatAPodTakes(t *testing.T) {
	env := suite.New(t, h.Options{NoController: true})
	env.CreateYAML(`{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: heavy}, handler: heavy, overhead: {podFixed: {cpu: 20}}}`)
	twoToANode := func(spec string) constraint {
		return constraint{pool: oneType, spec: spec, pods: 3, nodes: 2, key: host, spread: "*=1 *=2"}
	}
	main := "containers: [" + container("main", "cpu: 30") + "]\n"
	const sidecar = "restartPolicy: Always"
	constraints := map[string]constraint{
		"init":    twoToANode(main + "initContainers: [" + container("a", "cpu: 60") + ", " + container("b", "cpu: 60") + "]"),
		"sidecar": twoToANode(main + "initContainers: [" + container("a", "cpu: 30", sidecar) + "]"),
		"init-after-sidecar": twoToANode(main +
			"initContainers: [" + container("a", "cpu: 10", sidecar) + ", " + container("b", "cpu: 40") + "]"),
		"overhead":  twoToANode(main + "runtimeClassName: heavy"),
		"pod-level": twoToANode(main + "resources: {requests: {cpu: 60}}"),
		"disk":      twoToANode("containers: [" + container("main", "ephemeral-storage: 80Gi") + "]"),
		// The node offers 127610m, of which DaemonSets take 60m.
		"to-the-last-millicore": twoToANode("containers: [" + container("main", "cpu: 63775m") + "]"),
		"one-millicore-more": {
			pool: oneType, spec: "containers: [" + container("main", "cpu: 63776m") + "]", pods: 2, nodes: 2, key: host, spread: "*=1 *=1",
		},
		"host-network": {
			pool: oneType, spec: "hostNetwork: true\ncontainers: [" + container("main", "", "ports: [{containerPort: 29500}]") + "]",
			pods: 2, nodes: 2, key: host, spread: "*=1 *=1",
		},
	}
	submit(env, constraints)
	startOnceAllWait(env)
	verify(t, env, constraints)
}

func required(terms ...string) string {
	return "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [" +
		strings.Join(terms, "]}, {matchExpressions: [") + "]}]}}}"
}

func preferring(expression string) string {
	return "affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, preference: {matchExpressions: [" + expression + "]}}]}}"
}

func TestNodeAffinity(t *testing.T) {
	env := suite.New(t, h.Options{NoController: true, Scenario: `capacity: [{instanceType: r6i.32xlarge, count: 0}]`})
	gets := func(want, spec string) constraint {
		return constraint{
			pool: `requirements: [{key: node.kubernetes.io/instance-type, operator: In, values: [c5n.9xlarge, c6i.32xlarge, r6i.32xlarge, m7i.48xlarge, i4i.32xlarge]}]`,
			spec: spec, pods: 1, nodes: 1, key: instanceType, spread: want + "=1",
		}
	}
	const family, generation, disks = "weft.sh/instance-family", "weft.sh/instance-generation", "karpenter.k8s.aws/instance-local-nvme"
	is := func(key, operator string, values ...string) string {
		return fmt.Sprintf("{key: %s, operator: %s, values: [%s]}", key, operator, strings.Join(values, ", "))
	}
	constraints := map[string]constraint{
		"in":             gets("m7i.48xlarge", required(is(family, "In", "m7i", "i4i"))),
		"not-in":         gets("c6i.32xlarge", required(is(family, "NotIn", "c5n"))),
		"exists":         gets("i4i.32xlarge", required(is(disks, "Exists"))),
		"does-not-exist": gets("m7i.48xlarge", required(is(disks, "DoesNotExist")+", "+is(family, "In", "m7i", "i4i"))),
		"gt":             gets("m7i.48xlarge", required(is(generation, "Gt", `"6"`))),
		"lt":             gets("i4i.32xlarge", required(is(generation, "Lt", `"5"`))),
		"terms":          gets("c6i.32xlarge", required(is(family, "In", "absent"), is(family, "In", "m7i"), is(family, "In", "c6i"))),
		"preferred":      gets("m7i.48xlarge", preferring(is(family, "In", "m7i"))),
		"impossible":     gets("c5n.9xlarge", preferring(is(family, "In", "absent"))),
		"sold-out":       gets("c5n.9xlarge", preferring(is(family, "In", "r6i"))),
	}
	submit(env, constraints)
	startOnceAllWait(env)
	verify(t, env, constraints)
}

func TestPodAffinityAndSpread(t *testing.T) {
	env := suite.New(t, h.Options{NoController: true})
	env.Create(h.Pod("anchor", h.InZone("us-east-1b")))
	env.WaitForPods(1, corev1.PodRunning)
	term := func(kind, key, selector string) string {
		return fmt.Sprintf("affinity: {%s: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: %s, labelSelector: %s}]}}\n", kind, key, selector)
	}
	spread := func(key, more string) string {
		return fmt.Sprintf("topologySpreadConstraints: [{topologyKey: %s, labelSelector: SELF, %s}]\n", key, more)
	}
	const anchor, strict = "{matchLabels: {app: anchor}}", "whenUnsatisfiable: DoNotSchedule, "
	const oneInEachZone = "us-east-1a=1 us-east-1b=1 us-east-1c=1"
	twoZones := strings.Replace(oneType, "us-east-1a, ", "", 1)
	constraints := map[string]constraint{
		"beside-a-pod": {pool: oneType, spec: term("podAffinity", zone, anchor), pods: 2, nodes: 1, key: zone, spread: "us-east-1b=2"},
		"away-from-it": {pool: twoZones, spec: term("podAntiAffinity", zone, anchor), pods: 2, nodes: 1, key: zone, spread: "us-east-1c=2"},
		"on-one-host":  {pool: oneType, spec: term("podAffinity", host, "SELF"), pods: 3, nodes: 1, key: host, spread: "*=3"},
		"one-a-host":   {pool: oneType, spec: term("podAntiAffinity", host, "SELF"), pods: 2, nodes: 2, key: host, spread: "*=1 *=1"},
		"one-a-zone":   {pool: oneType, spec: term("podAntiAffinity", zone, "SELF"), pods: 3, nodes: 3, key: zone, spread: oneInEachZone},
		"over-zones": {
			pool: oneType, spec: spread(zone, strict+"maxSkew: 1, minDomains: 3"),
			pods: 6, nodes: 3, key: zone, spread: strings.ReplaceAll(oneInEachZone, "=1", "=2"),
		},
		"over-hosts": {pool: oneType, spec: spread(host, strict+"maxSkew: 2"), pods: 4, nodes: 2, key: host, spread: "*=2 *=2"},
		"if-possible": {
			pool: twoZones, spec: spread(zone, "whenUnsatisfiable: ScheduleAnyway, maxSkew: 1"),
			pods: 2, nodes: 2, key: zone, spread: "us-east-1b=1 us-east-1c=1",
		},
		"relaxed": {
			pool: oneType, pods: 2, nodes: 1, key: host, spread: "*=2",
			spec: `affinity: {podAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [
  {weight: 1, podAffinityTerm: {topologyKey: kubernetes.io/hostname, labelSelector: ` + anchor + `}}]}}`,
		},
	}
	submit(env, constraints)
	startOnceAllWait(env)
	verify(t, env, constraints)
}

func TestSpreadCountsOtherPeoplesNodes(t *testing.T) {
	env := suite.New(t, h.Options{NoController: true})
	env.UpdatePool(func(pool *v1beta1.EFANodePoolSpec) {
		pool.Requirements = []v1beta1.Requirement{{Key: zone, Operator: corev1.NodeSelectorOpIn, Values: []string{"us-east-1b", "us-east-1c"}}}
	})
	createReplicas(env, "spread", 3, h.Needs("vpc.amazonaws.com/efa=1"), withSpec(env, `topologySpreadConstraints: [
  {topologyKey: topology.kubernetes.io/zone, maxSkew: 1, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: spread}}}]`))
	startOnceAllWait(env)

	t.Log("the ordinary node in us-east-1a keeps that zone's count at 0, so no node could take a third pod")
	env.WaitForPods(2, corev1.PodRunning)
	env.WaitForEvent(&env.WaitForPods(1, corev1.PodPending)[0], "PodTopology", "topology spread")
	env.BuysNoMore(2)
}

func volumeIn(name, zone, class, claimRef string) string {
	return fmt.Sprintf(`
apiVersion: v1
kind: PersistentVolume
metadata: {name: %s}
spec:
  storageClassName: %q
  claimRef: %s
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  csi: {driver: ebs.csi.aws.com, volumeHandle: %[1]s}
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: topology.ebs.csi.aws.com/zone, operator: In, values: [%[4]s]}]}]}}
`, name, class, claimRef, zone)
}

func TestVolumeZones(t *testing.T) {
	env := suite.New(t, h.Options{NoController: true})
	claim := func(name, class string) string {
		return fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: %s},
  spec: {storageClassName: %q, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`, name, class)
	}
	for _, manifest := range []string{
		`{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: zonal}, provisioner: ebs.csi.aws.com, volumeBindingMode: WaitForFirstConsumer,
  allowedTopologies: [{matchLabelExpressions: [{key: topology.ebs.csi.aws.com/zone, values: [us-east-1d]}]}]}`,
		volumeIn(env.Namespace+"-old", "us-east-1c", "", "null"), claim("old", ""), claim("new", "zonal"),
	} {
		env.CreateYAML(manifest)
	}
	mounts := func(name string) string {
		return "volumes: [{name: data, persistentVolumeClaim: {claimName: " + name + "}}]"
	}
	constraints := map[string]constraint{
		"bound":       {spec: mounts("old"), pods: 1, nodes: 1, key: zone, spread: "us-east-1c=1"},
		"provisioned": {spec: mounts("new"), pods: 1, nodes: 1, key: zone, spread: "us-east-1d=1"},
	}
	submit(env, constraints)
	missing := h.Pod("missing", h.WholeNode, withSpec(env, mounts("absent")))
	env.Create(missing)
	startOnceAllWait(env)

	t.Log("the test plays the EBS driver, which makes the volume once the scheduler has chosen a node")
	pending := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Name: "new"}}
	env.Eventually(func() error {
		env.Must(env.Get(pending))
		return h.Is("the scheduler has chosen a node", pending.Annotations["volume.kubernetes.io/selected-node"] != "", true)
	})
	env.CreateYAML(volumeIn(env.Namespace+"-new", "us-east-1d", "zonal", fmt.Sprintf("{namespace: %s, name: new, uid: %s}", env.Namespace, pending.UID)))
	verify(t, env, constraints)
	env.WaitForEvent(missing, "PersistentVolumeClaim absent does not exist")
	env.Must(h.Is("instances", env.Bought(), 2))
}
