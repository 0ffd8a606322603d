package nodeclass

import (
	"encoding/base64"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/weft-efa/weft/internal/sandbox"
	"github.com/weft-efa/weft/pkg/apis/v1beta1"
	h "github.com/weft-efa/weft/test/harness"
)

type templateData = ec2types.RequestLaunchTemplateData

func createTemplate(env *h.Env, name string, data *templateData) (id string) {
	out, err := env.EC2().CreateLaunchTemplate(env.Context(), &ec2.CreateLaunchTemplateInput{LaunchTemplateName: &name, LaunchTemplateData: data})
	env.Must(err)
	return *out.LaunchTemplate.LaunchTemplateId
}

// editTemplate adds a second version with another key pair, and makes it the default.
func editTemplate(env *h.Env, id string) {
	_, err := env.EC2().CreateLaunchTemplateVersion(env.Context(), &ec2.CreateLaunchTemplateVersionInput{
		LaunchTemplateId: &id, SourceVersion: new("1"), LaunchTemplateData: &templateData{KeyName: new("edited")},
	})
	env.Must(err)
	_, err = env.EC2().ModifyLaunchTemplate(env.Context(), &ec2.ModifyLaunchTemplateInput{LaunchTemplateId: &id, DefaultVersion: new("2")})
	env.Must(err)
}

func isDrifted(env *h.Env, m machine, want bool) error {
	env.Must(env.Get(&m.claim))
	return h.Is(m.ID+" has drifted", meta.IsStatusConditionTrue(m.claim.Status.Conditions, v1beta1.ConditionDrifted), want)
}

func TestBaseTemplate(t *testing.T) {
	env := start(t, `securityGroups: [{id: `+storageGroup+`, name: storage, tags: {role: storage}}]`)
	base := createTemplate(env, "hardened", &templateData{
		KeyName: new("operator"), SecurityGroupIds: []string{storageGroup},
		UserData:            new(base64.StdEncoding.EncodeToString([]byte("#!/bin/sh\necho base\n"))),
		Monitoring:          &ec2types.LaunchTemplatesMonitoringRequest{Enabled: new(true)},
		BlockDeviceMappings: []ec2types.LaunchTemplateBlockDeviceMappingRequest{{DeviceName: new("/dev/xvda"), Ebs: &ec2types.LaunchTemplateEbsBlockDeviceRequest{VolumeSize: new(int32(500))}}},
		TagSpecifications: []ec2types.LaunchTemplateTagSpecificationRequest{
			{ResourceType: ec2types.ResourceTypeInstance, Tags: []ec2types.Tag{{Key: new("owner"), Value: new("security")}, {Key: new("Name"), Value: new("hardened")}}},
		},
	})
	following := addClass(env, "following", `{launchTemplate: {name: hardened}, userData: "#!/bin/sh\necho class\n"}`)
	addClass(env, "pinned", `launchTemplate: {id: `+base+`, version: "1"}`)
	first, pinned := podIn("following", "first", h.P5, "ephemeral-storage=440Gi"), podIn("pinned", "pinned", cpuType)
	env.Create(first, pinned)

	m, unmoved := machineOf(env, first), machineOf(env, pinned)
	env.Eventually(func() error { return errors.Join(env.Get(m.node), m.agreesWithModel()) })
	env.Must(errors.Join(
		h.Is("key pair", m.KeyName, "operator"), h.Is("monitoring", m.Monitoring, true), h.Is("EFAs", m.EFAs, 32),
		h.Is("tag", m.Tags["owner"], "security"), h.Is("Name", m.Tags["Name"], "hardened"), h.Is("launched from the base itself", m.LaunchTemplateID == base, false),
		h.Is("the base's group is on the last EFA", slices.Contains(m.Interfaces[31].SecurityGroupIDs, storageGroup), true),
		m.boots("echo base", "echo class", "kind: NodeConfig"),
	))

	t.Log("a new version is drift, unless the class pins the old one")
	editTemplate(env, base)
	env.Eventually(func() error { return isDrifted(env, m, true) })
	second := podIn("following", "second", h.P5)
	env.Create(second)
	env.Must(errors.Join(h.Is("key pair", machineOf(env, second).KeyName, "edited"), isDrifted(env, unmoved, false)))
	env.Must(h.Is("the running pod's instance", machineOf(env, first).ID, m.ID))

	t.Log("the base outlives the class, and Weft has only ever read it")
	env.Kubectl("delete", "efanodepool", "following", "--wait=false")
	env.Delete(first, second, following)
	env.Eventually(func() error { return h.Is("templates", len(env.Cloud.LaunchTemplates()), 2) })
	env.Must(h.Is("the oldest template", env.Cloud.LaunchTemplates()[0].ID, base))
	for _, call := range env.Cloud.Calls() {
		for _, value := range call.Params {
			if call.AccessKey == sandbox.ControllerAccessKey && !strings.HasPrefix(call.Action, "Describe") && value == base {
				t.Errorf("Weft called %s on the base", call.Action)
			}
		}
	}
}

func TestBaseTemplateThatConflictsIsRefused(t *testing.T) {
	env := start(t, "")
	createTemplate(env, "opinionated", &templateData{
		InstanceType: ec2types.InstanceTypeC5n18xlarge, Monitoring: &ec2types.LaunchTemplatesMonitoringRequest{Enabled: new(true)},
	})
	class := addClass(env, "clash", `{launchTemplate: {name: opinionated}, detailedMonitoring: false}`)
	pod := podIn("clash", "clash", h.P5)
	env.Create(pod)
	waitUntilRefused(env, class, "the instance type", "detailedMonitoring")
	env.WaitForEvent(pod, "launchTemplate conflicts")
	env.Must(h.Is("Fleet calls", len(env.Calls("CreateFleet")), 0))
}

func TestEditToWeftsOwnTemplateReachesNoNode(t *testing.T) {
	env := start(t, "")
	launch := func(name string) machine {
		pod := podIn("default", name, cpuType)
		env.Create(pod)
		return machineOf(env, pod)
	}
	editTemplate(env, launch("before").LaunchTemplateID)
	env.Must(h.Is("key pair", launch("cached").KeyName, ""))
	env.RestartController()
	env.Must(h.Is("key pair after a restart", launch("adopted").KeyName, ""))
}
