package admission

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/weft-efa/weft/internal/sandbox/checkout"
)

const karpenterCRD = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: nodepools.karpenter.sh}, spec: {
  group: karpenter.sh, scope: Cluster, names: {kind: NodePool, plural: nodepools},
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`

// doctorOnlyWarnsOfKarpenter runs before there is any EFA pod that would show the mark.
func doctorOnlyWarnsOfKarpenter(t *testing.T, kubeconfig string) {
	run := func(program, input string, args ...string) string {
		cmd := exec.CommandContext(t.Context(), must(must(checkout.Find()).Program(program)), args...)
		cmd.Stdin, cmd.Env = strings.NewReader(input), []string{
			"KUBECONFIG=" + kubeconfig, "HOME=" + t.TempDir(), "AWS_EC2_METADATA_DISABLED=true", "AWS_ENDPOINT_URL=http://127.0.0.1:1",
			"AWS_REGION=us-east-1", "AWS_ACCESS_KEY_ID=none", "AWS_SECRET_ACCESS_KEY=none", "AWS_MAX_ATTEMPTS=1",
		}
		output, err := cmd.CombinedOutput()
		if err != nil && program == "kubectl" {
			t.Fatalf("%v: %s", err, output)
		}
		return string(output)
	}
	run("kubectl", "---\n"+karpenterCRD, "create", "--filename", "-")
	run("kubectl", "", "wait", "--for=condition=Established", "crd/nodepools.karpenter.sh")
	run("kubectl", `{"apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": {"name": "general"}}`, "create", "--filename", "-")
	if output := run("weft", "", "doctor"); !regexp.MustCompile(`warning +autoscalers +NodePool/general`).MatchString(output) {
		t.Errorf("doctor printed:\n%s", output)
	}
}
