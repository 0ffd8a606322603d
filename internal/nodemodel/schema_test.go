package nodemodel

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/weft-efa/weft/internal/catalog"
	"github.com/weft-efa/weft/internal/sandbox/apitest"
	"github.com/weft-efa/weft/pkg/apis/v1beta1"
)

// schemaCases are fields laid over the default example, and part of the API server's refusal; "" is acceptance.
func schemaCases() map[string]string {
	return map[string]string{
		`instanceProfile: "arn:aws:iam::111122223333:instance-profile/node"`:                                       "not its ARN",
		`subnetSelectorTerms: [{id: subnet-0a}, {tags: {a: "*"}}]`:                                                 "",
		`subnetSelectorTerms: [{}]`:                                                                                "exactly one of tags and id",
		`subnetSelectorTerms: [{tags: {}}]`:                                                                        "at least 1 properties",
		`subnetSelectorTerms: [{tags: {a: ""}}]`:                                                                   "cannot be empty",
		`subnetSelectorTerms: [{id: sg-1}]`:                                                                        "should match",
		`securityGroupSelectorTerms: [{id: sg-1, name: efa}]`:                                                      "exactly one of tags, id and name",
		`capacityReservationSelectorTerms: [{ownerID: "111122223333"}]`:                                            "exactly one of tags and id",
		`amiSelectorTerms: [{id: ami-1}, {ssmParameter: /a}, {tags: {a: b}}]`:                                      "",
		`amiSelectorTerms: [{alias: bottlerocket@v1.50.0}]`:                                                        "",
		`amiSelectorTerms: [{alias: al2@latest}]`:                                                                  "must be al2023 or bottlerocket",
		`amiSelectorTerms: [{alias: al2023}]`:                                                                      "must be al2023 or bottlerocket",
		`amiSelectorTerms: [{alias: al2023@latest}, {id: ami-1}]`:                                                  "the only term",
		`amiSelectorTerms: [{name: mine}]`:                                                                         "needs an owner",
		`amiSelectorTerms: [{id: ami-1, owner: self}]`:                                                             "owner goes with",
		`amiSelectorTerms: [{id: ami-1, ssmParameter: /a}]`:                                                        "exactly one of alias",
		`{amiFamily: Bottlerocket, amiSelectorTerms: [{alias: al2023@latest}]}`:                                    "different families",
		`amiFamily: Custom`:                                                                                        "needs amiSelectorTerms",
		`{amiFamily: Custom, amiSelectorTerms: [{id: ami-1}], proxy: {url: "http://p"}}`:                           "set it up in userData",
		`network: {interfaces: [{type: EFA}]}`:                                                                     "",
		`network: {primaryInterfaceType: EFAOnly}`:                                                                 "Unsupported value",
		`network: {primaryInterfaceType: EFA, interfaces: [{type: EFA}]}`:                                          "cannot be combined",
		`network: {interfaces: [{type: EFAOnly}]}`:                                                                 "card 0, device 0",
		`network: {interfaces: [{type: Interface}]}`:                                                               "at least one EFA",
		`network: {interfaces: [{type: EFA}, {type: Interface}]}`:                                                  "listed only once",
		`network: {interfaces: [{type: EFA}, {deviceIndex: 1, type: EFAOnly}]}`:                                    "takes one EFA",
		`{associatePublicIPAddress: true, network: {interfaces: [{type: EFA}, {networkCardIndex: 1, type: EFA}]}}`: "single interface",
		`tags: {Name: "a \"b\" $(c)", awsome: ""}`:                                                                 "",
		`tags: {"AWS:x": a}`:                                                                                       "are reserved",
		`tags: {weft.sh/cluster: a}`:                                                                               "are reserved",
		`tags: {karpenter.sh/nodepool: a}`:                                                                         "are reserved",
		`tags: {a: ` + strings.Repeat("x", 257) + `}`:                                                              "at most 256",
		`launchTemplate: {id: lt-1, version: "12"}`:                                                                "",
		`launchTemplate: {id: lt-1, name: mine}`:                                                                   "exactly one of id and name",
		`launchTemplate: {id: lt-1, version: latest}`:                                                              "should match",
		`kubelet: {evictionHard: {memory.available: 5%, nodefs.available: 1Gi}}`:                                   "",
		`kubelet: {kubeReserved: {gpu: "1"}}`:                                                                      "the keys are",
		`kubelet: {systemReserved: {memory: lots}}`:                                                                "must be amounts",
		`kubelet: {evictionHard: {memory: 1Gi}}`:                                                                   "the signals are",
		`kubelet: {clusterDNS: [dns]}`:                                                                             "IP addresses",
		`hugePages: -2Mi`:                                                                                          "cannot be negative",
		`devices: {vpc.amazonaws.com/efa: 2}`:                                                                      "takes accelerators",
		`proxy: {url: "proxy:3128"}`:                                                                               "must be an address",
		`proxy: {url: "http://p", noProxy: ["a,b"]}`:                                                               "should match",
		`blockDeviceMappings: [{deviceName: a, ebs: {volumeType: io2}}]`:                                           "need iops",
		`blockDeviceMappings: [{deviceName: a, ebs: {}}, {deviceName: a, ebs: {}}]`:                                "listed only once",
		`blockDeviceMappings: [{deviceName: a, ebs: {kmsKeyID: k, encrypted: false}}]`:                             "needs encryption",
	}
}

func TestClassSchema(t *testing.T) {
	config := apitest.New(t, "../../pkg/apis/v1beta1/crds/weft.sh_efanodeclasses.yaml")
	config.QPS = -1
	kube, err := client.New(config, client.Options{})
	if err != nil {
		t.Fatal(err)
	}
	apply := func(manifest, fields string) error {
		object := *decode[map[string]any](t, manifest)
		maps.Copy(object["spec"].(map[string]any), *decode[map[string]any](t, fields))
		return kube.Create(t.Context(), &unstructured.Unstructured{Object: object}, client.DryRunAll, client.FieldValidation("Strict"))
	}

	examples := readExamples(t)
	for name, manifest := range examples {
		if err := apply(manifest, `{}`); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		menu := Build(Input{Class: decode[v1beta1.EFANodeClass](t, manifest), Types: catalog.Embedded(), Offline: true})
		if menu.Model("p4d.24xlarge") == nil {
			t.Errorf("%s cannot launch p4d.24xlarge", name)
		}
	}
	for fields, want := range schemaCases() {
		err := apply(examples["default.yaml"], fields)
		if (err == nil) != (want == "") || (err != nil && !strings.Contains(err.Error(), want)) {
			t.Errorf("%s: got %v, want %q", fields, err, want)
		}
	}
}

// readExamples returns the example files, and the class that the reference page starts with.
func readExamples(t *testing.T) map[string]string {
	t.Helper()
	paths, err := filepath.Glob("../../examples/nodeclass/*.yaml")
	if err != nil {
		t.Fatal(err)
	}
	examples := map[string]string{}
	for _, path := range append(paths, "../../docs/nodeclass.md") {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		examples[filepath.Base(path)] = string(text)
	}
	_, page, _ := strings.Cut(examples["nodeclass.md"], "```yaml\n")
	examples["nodeclass.md"], _, _ = strings.Cut(page, "```")
	return examples
}
