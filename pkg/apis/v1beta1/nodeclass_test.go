package v1beta1_test

import (
	"strings"
	"testing"
)

func TestClassSchema(t *testing.T) {
	checkSchema(t, read(t, "../../../examples/nodeclass/default.yaml")[0], map[string]string{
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
	})
}
