package harness_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"

	"github.com/weft-efa/weft/internal/sandbox"
)

const chart = "../../charts/weft"

func TestControllerHasOnlyTheRightsItNeeds(t *testing.T) {
	env := bare(t, "")
	for request, want := range map[authorizationv1.ResourceAttributes]bool{
		{Verb: "patch", Resource: "pods"}:                                                                              true,
		{Verb: "create", Resource: "pods", Subresource: "eviction"}:                                                    true,
		{Verb: "delete", Resource: "pods"}:                                                                             true, // at a drain's deadline
		{Verb: "create", Resource: "pods"}:                                                                             false,
		{Verb: "create", Resource: "pods", Subresource: "exec"}:                                                        false,
		{Verb: "create", Resource: "nodes"}:                                                                            false,
		{Verb: "patch", Group: "apps", Resource: "daemonsets"}:                                                         false,
		{Verb: "get", Resource: "secrets"}:                                                                             false,
		{Verb: "create", Group: "weft.sh", Resource: "efalaunches"}:                                                    true,
		{Verb: "delete", Group: "weft.sh", Resource: "efanodepools"}:                                                   false,
		{Verb: "update", Group: "coordination.k8s.io", Resource: "leases", Name: "weft", Namespace: sandbox.Namespace}: true,
		{Verb: "update", Group: "coordination.k8s.io", Resource: "leases", Name: "weft", Namespace: "kube-system"}:     false,
	} {
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			User: "system:serviceaccount:" + sandbox.Namespace + ":weft", ResourceAttributes: &request,
		}}
		if env.Must(env.Client.Create(env.Context(), review)); review.Status.Allowed != want {
			t.Errorf("%+v: allowed is %t", request, review.Status.Allowed)
		}
	}
}

func TestChartOptionsReachValidObjects(t *testing.T) {
	env := bare(t, "")
	values, manifest := filepath.Join(t.TempDir(), "values.yaml"), filepath.Join(t.TempDir(), "manifest.yaml")
	env.Must(os.WriteFile(values, []byte(`
clusterName: prod
region: us-west-2
interruptionQueue: events
extraArgs: ['--note=a: "b"']
extraEnv: [{name: HTTPS_PROXY, value: "http://proxy:3128"}]
podLabels: {team: ml}
nodeRequirements: [{key: role, operator: In, values: [system]}]
serviceAccount: {roleARN: "arn:aws:iam::111122223333:role/weft"}
efaDevicePlugin: {enabled: false}
nodePools:
  - {name: fixed, spec: {nodeClassRef: {name: default}, replicas: 2}}
`), 0o600))
	rendered, err := env.Sandbox.Run(env.Context(), "helm", "template", "other", chart, "--namespace", env.Namespace, "--values", values)
	env.Must(err)
	env.Must(os.WriteFile(manifest, []byte(rendered), 0o600))
	stored := env.Kubectl("create", "--dry-run=server", "--filename", manifest, "--output", "yaml")

	for text, want := range map[string]bool{
		"eks.amazonaws.com/role-arn: arn:aws:iam::111122223333:role/weft": true,
		`'--note=a: "b"'`: true, "INTERRUPTION_QUEUE": true, "HTTPS_PROXY": true, "team: ml": true,
		"key: role": true, "key: weft.sh/pool": true, "kind: EFANodePool": true,
		"kind: DaemonSet": false, "kind: EFANodeClass": false, "CLUSTER_ENDPOINT": false,
	} {
		if strings.Contains(stored, text) != want {
			t.Errorf("the objects hold %q: %t, want %t", text, !want, want)
		}
	}
}

func TestChartNamesABadValue(t *testing.T) {
	env := bare(t, "")
	for values, want := range map[string]string{
		"replicas=2":                             "clusterName",
		"clusterName=c,replica=3":                "replica",
		"clusterName=c,defaultPool.enabled=true": "defaultPool.instanceProfile",
	} {
		if output, err := env.Sandbox.Run(env.Context(), "helm", "template", chart, "--set", values); err == nil || !strings.Contains(output, want) {
			t.Errorf("--set %s: got error %v, want one that names %s", values, err, want)
		}
	}
}

func TestChartWarnsOfAPoolWithNoLimits(t *testing.T) {
	env := bare(t, "")
	values := filepath.Join(t.TempDir(), "values.yaml")
	env.Must(os.WriteFile(values, []byte(`
clusterName: prod
defaultPool: {enabled: true, instanceProfile: nodes}
nodePools:
  - {name: unlimited, spec: {nodeClassRef: {name: default}}}
  - {name: empty, spec: {nodeClassRef: {name: default}, limits: {}}}
  - {name: limited, spec: {nodeClassRef: {name: default}, limits: {nodes: 4}}}
  - {name: fixed, spec: {nodeClassRef: {name: default}, replicas: 0}}
`), 0o600))
	printed, err := env.Sandbox.Run(env.Context(), "helm", "install", "other", chart, "--dry-run=client", "--values", values)
	env.Must(err)
	for pool, want := range map[string]bool{"default": true, "unlimited": true, "empty": true, "limited": false, "fixed": false} {
		if strings.Contains(printed, "pool "+pool+" has no limits") != want {
			t.Errorf("pool %s is warned of: %t, want %t", pool, !want, want)
		}
	}
}
