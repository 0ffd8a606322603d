package v1beta1_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/yaml"

	"github.com/weft-efa/weft/internal/sandbox/apitest"
)

const (
	launchFile = "testdata/launch.yaml"
	claimFile  = "testdata/claim.yaml"
)

var (
	kube      client.Client
	yamlBlock = regexp.MustCompile("(?s)```yaml\n(apiVersion: weft.*?)```")
)

func TestMain(m *testing.M) {
	log.SetLogger(logr.Discard())
	server, err := apitest.Start("crds")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	server.Config.QPS = -1
	code := 1
	if kube, err = client.New(server.Config, client.Options{FieldValidation: "Strict"}); err == nil {
		code = m.Run()
	} else {
		fmt.Fprintln(os.Stderr, err)
	}
	server.Stop()
	os.Exit(code)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// read returns the object in an example, or those on a reference page.
func read(t *testing.T, path string) []*unstructured.Unstructured {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	documents := [][][]byte{{nil, text}}
	if filepath.Ext(path) == ".md" {
		documents = yamlBlock.FindAllSubmatch(text, -1)
	}
	var objects []*unstructured.Unstructured
	for _, document := range documents {
		object := &unstructured.Unstructured{}
		must(t, yaml.Unmarshal(document[1], object))
		objects = append(objects, object)
	}
	if len(objects) == 0 {
		t.Fatalf("%s holds no object", path)
	}
	return objects
}

// expect requires an error that holds the text, or none if the text is empty.
func expect(t *testing.T, input string, err error, want string) {
	t.Helper()
	if (err == nil) != (want == "") || (err != nil && !strings.Contains(err.Error(), want)) {
		t.Errorf("%s: got %v, want %q", input, err, want)
	}
}

// checkSchema lays each case's fields over the object's spec, and expects the API server's answer.
func checkSchema(t *testing.T, base *unstructured.Unstructured, cases map[string]string) {
	t.Helper()
	for fields, want := range cases {
		object := base.DeepCopy()
		var changes map[string]any
		must(t, yaml.Unmarshal([]byte(fields), &changes))
		maps.Copy(object.Object["spec"].(map[string]any), changes)
		expect(t, fields, kube.Create(t.Context(), object, client.DryRunAll), want)
	}
}

// checkEdits stores the object, and expects the API server's answer to each merge patch.
func checkEdits(t *testing.T, object *unstructured.Unstructured, cases map[string]string) {
	t.Helper()
	must(t, kube.Create(t.Context(), object))
	for edit, want := range cases {
		patch, err := yaml.YAMLToJSON([]byte(edit))
		must(t, err)
		expect(t, edit, kube.Patch(t.Context(), object.DeepCopy(), client.RawPatch(types.MergePatchType, patch), client.DryRunAll), want)
	}
	must(t, kube.Delete(t.Context(), object))
}

func TestExamplesAreAccepted(t *testing.T) {
	paths, err := filepath.Glob("../../../examples/node*/*.yaml")
	must(t, err)
	for _, path := range append(paths, "../../../docs/nodeclass.md", "../../../docs/nodepool.md", launchFile, claimFile) {
		for _, object := range read(t, path) {
			expect(t, path, kube.Create(t.Context(), object, client.DryRunAll), "")
		}
	}
}

func TestPoolSchema(t *testing.T) {
	pool := read(t, "../../../examples/nodepool/default.yaml")[0]
	checkSchema(t, pool, map[string]string{
		`nodeClassRef: null`:       "Required value",
		`nodeClassRef: {name: ""}`: "at least 1 chars",
		`template: {}`:             "unknown field",
		`requirements: [{key: a, operator: Exists}, {key: b, operator: Lt, values: ["8"]}]`: "",
		`requirements: [{key: a, operator: Is, values: [b]}]`:                               "Unsupported value",
		`requirements: [{key: a, operator: In}]`:                                            "at least one value",
		`requirements: [{key: a, operator: Exists, values: [b]}]`:                           "take no values",
		`requirements: [{key: a, operator: Gt, values: ["1.5"]}]`:                           "one whole number",
		`requirements: [{key: a, operator: Gt, values: ["1", "2"]}]`:                        "one whole number",
		`requirements: [{key: "a b", operator: Exists}]`:                                    "valid label key",
		`requirements: [{key: a, operator: In, values: ["p5.*"]}]`:                          "should match",
		`requirements: [{key: weft.sh/capacity-type, operator: In, values: [ondemand]}]`:    "the capacity types are",
		`requirements: [{key: karpenter.sh/capacity-type, operator: In, values: [Spot]}]`:   "the capacity types are",
		`labels: {node-role.kubernetes.io/gpu: ""}`:                                         "",
		`labels: {"a\nb": c}`:                                        "valid label keys",
		`labels: {a: "$(reboot)"}`:                                   "should match",
		`labels: {weft.sh/pool: other}`:                              "cannot be set",
		`labels: {karpenter.sh/nodepool: a}`:                         "cannot be set",
		`labels: {topology.kubernetes.io/zone: a}`:                   "cannot be set",
		`taints: [{key: a}]`:                                         "Required value",
		`taints: [{key: a, effect: Never}]`:                          "Unsupported value",
		`taints: [{key: "a,b", effect: NoSchedule}]`:                 "valid taint key",
		`taints: [{key: a, value: "'", effect: NoSchedule}]`:         "should match",
		`startupTaints: [{key: weft.sh/booked, effect: NoSchedule}]`: "Weft's own",
		`weight: 101`:                            "less than or equal to 100",
		`replicas: 0`:                            "",
		`spares: 2`:                              "",
		`spares: 5%`:                             "",
		`spares: -1`:                             "from 0 to 1000",
		`spares: two`:                            "should match",
		`spares: 101%`:                           "should match",
		"spares: 0\nreplicas: 2":                 "",
		"spares: 1\nreplicas: 2":                 "a fixed group has no spares",
		"spares: 5%\nreplicas: 2":                "a fixed group has no spares",
		`replicas: -1`:                           "greater than or equal to 0",
		`limits: {nodes: 0, hourlyCost: 2000}`:   "",
		`limits: {hourlyCost: "99.5"}`:           "",
		`limits: {hourlyCost: "$99"}`:            "should match",
		`limits: {hourlyCost: "-1"}`:             "cannot be negative",
		`limits: {nodes: -1}`:                    "greater than or equal to 0",
		`limits: {resources: {cpu: lots}}`:       "should match",
		`gang: {placementGroup: required}`:       "Unsupported value",
		`timeouts: {join: 1h30m, bind: Never}`:   "",
		`timeouts: {devices: "10"}`:              "must be a duration",
		`disruption: {expireAfter: 30d}`:         "must be a duration",
		`disruption: {idleAfter: -5m}`:           "must be a duration",
		`disruption: {budgets: [{nodes: 100%}]}`: "",
		`disruption: {budgets: [{nodes: 101%}]}`: "should match",
		`disruption: {budgets: [{nodes: "1", reasons: [Expired]}]}`:    "Unsupported value",
		`disruption: {budgets: [{nodes: "1", schedule: "0 8 * * *"}]}`: "go together",
	})
	pool.SetName(strings.Repeat("p", 64))
	checkSchema(t, pool, map[string]string{`{}`: "at most 63 characters"})
}

func TestLaunchSchema(t *testing.T) {
	launch := read(t, launchFile)[0]
	checkSchema(t, launch, map[string]string{
		`count: 1000`:         "",
		`count: 1001`:         "less than or equal to 1000",
		`count: 0`:            "greater than or equal to 1",
		`efas: 0`:             "greater than or equal to 1",
		`capacityType: free`:  "Unsupported value",
		`hourlyPrice: "1e3"`:  "should match",
		`subnetID: null`:      "Required value",
		`nodes: [{count: 0}]`: "greater than or equal to 1",
	})
	checkEdits(t, launch, map[string]string{
		`metadata: {labels: {a: b}}`: "",
		`spec: {count: 3}`:           "cannot be changed",
		`spec: {gang: null}`:         "cannot be changed",
		`spec: {tags: {a: b}}`:       "cannot be changed",
	})
}

func TestClaimSchema(t *testing.T) {
	claim := read(t, claimFile)[0]
	checkSchema(t, claim, map[string]string{
		`instanceID: node-1`:   "should match",
		`booking: null`:        "Required value",
		`booking: {id: "a b"}`: "should match",
	})
	checkEdits(t, claim, map[string]string{
		`spec: {booking: {id: other, gang: null, open: false}}`: "",
		`spec: {instanceID: i-0f}`:                              "stays with its instance",
	})
}
