package awssim_test

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/aws/smithy-go"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/weft-efa/weft/internal/sandbox/awssim"
	"github.com/weft-efa/weft/internal/sandbox/scenario"
)

const (
	p5            = "p5.48xlarge"
	zoneA         = "us-east-1a"
	zoneB         = "us-east-1b"
	zoneC         = "us-east-1c"
	noCapacity    = "InsufficientInstanceCapacity"
	unfulfillable = "UnfulfillableCapacity"
	badValue      = "InvalidParameterValue"
	badMix        = "InvalidParameterCombination"
	imagePath     = "/aws/service/eks/optimized-ami/1.34/amazon-linux-2023/x86_64/nvidia/recommended/image_id"
)

// account is a simulated account with real SDK clients that do not retry.
type account struct {
	*awssim.Cloud
	t       *testing.T
	url     string
	ec2     *ec2.Client
	subnets map[string]string // by zone
	group   string
	image   string
	made    int
}

// newAccount reads a scenario in which nothing waits and nothing is throttled unless the text says so.
func newAccount(t *testing.T, text string, options ...func(*awssim.Config)) *account {
	t.Helper()
	cfg := awssim.Config{}
	for _, option := range options {
		option(&cfg)
	}
	cloud, err := awssim.New(cfg)
	check(t, err)
	server := httptest.NewServer(cloud)
	t.Cleanup(server.Close)
	t.Cleanup(cloud.Close)
	a := &account{Cloud: cloud, t: t, url: server.URL, subnets: map[string]string{}}
	a.ec2 = ec2.NewFromConfig(a.config("admin"))
	discovery := filter("tag:weft.sh/discovery", "sandbox")
	for _, s := range must(a.ec2.DescribeSubnets(t.Context(), &ec2.DescribeSubnetsInput{Filters: discovery}))(t).Subnets {
		a.subnets[*s.AvailabilityZone] = *s.SubnetId
	}
	a.group = *must(a.ec2.DescribeSecurityGroups(t.Context(), &ec2.DescribeSecurityGroupsInput{Filters: discovery}))(t).SecurityGroups[0].GroupId
	a.image = must(a.parameter(imagePath))(t)
	a.set(text)
	return a
}

func (a *account) set(text string) {
	a.t.Helper()
	s := must(scenario.Parse([]byte(text)))(a.t)
	if defaults := scenario.Default(); s.BootSeconds == defaults.BootSeconds {
		s.BootSeconds = 0
	}
	s.Throttle = text == "throttle: true"
	check(a.t, a.SetScenario(s))
}

func (a *account) config(accessKey string) aws.Config {
	return aws.Config{
		Region: "us-east-1", BaseEndpoint: &a.url, Credentials: credentials.NewStaticCredentialsProvider(accessKey, "secret", ""),
		Retryer: func() aws.Retryer { return aws.NopRetryer{} }, HTTPClient: plainBodyClient{},
	}
}

// plainBodyClient hides the WriteTo method of the SDK's request bodies. It fails once the reply has begun, which on a
// busy machine breaks a connection now and then, and these clients do not retry.
type plainBodyClient struct{}

func (plainBodyClient) Do(r *http.Request) (*http.Response, error) {
	if r.Body != nil {
		r.Body = struct{ io.ReadCloser }{r.Body}
	}
	return http.DefaultClient.Do(r)
}

func (a *account) parameter(name string) (string, error) {
	out, err := ssm.NewFromConfig(a.config("admin")).GetParameter(a.t.Context(), &ssm.GetParameterInput{Name: &name})
	if err != nil {
		return "", err
	}
	return *out.Parameter.Value, nil
}

type (
	templateData = types.RequestLaunchTemplateData
	nic          = types.LaunchTemplateInstanceNetworkInterfaceSpecificationRequest
)

func card(index, device int32, kind string) nic {
	return nic{NetworkCardIndex: &index, DeviceIndex: &device, InterfaceType: &kind, DeleteOnTermination: new(true)}
}

func efaOnly(from, to int32) []nic {
	var nics []nic
	for i := from; i <= to; i++ {
		nics = append(nics, card(i, 0, "efa-only"))
	}
	return nics
}

func (a *account) templateData() *templateData {
	primary := card(0, 0, "efa")
	primary.Groups = []string{a.group}
	return &templateData{
		ImageId: &a.image, NetworkInterfaces: []nic{primary}, UserData: new(base64.StdEncoding.EncodeToString([]byte("hello <&>"))),
		IamInstanceProfile: &types.LaunchTemplateIamInstanceProfileSpecificationRequest{Name: new("sandbox-node")},
	}
}

// template creates a launch template and returns its name.
func (a *account) template(edits ...func(*templateData)) string {
	a.t.Helper()
	data := a.templateData()
	for _, edit := range edits {
		edit(data)
	}
	a.made++
	name := fmt.Sprintf("template-%d", a.made)
	must(a.ec2.CreateLaunchTemplate(a.t.Context(), &ec2.CreateLaunchTemplateInput{LaunchTemplateName: &name, LaunchTemplateData: data}))(a.t)
	return name
}

// request asks for all of count on-demand instances in one of the zones, or none.
func (a *account) request(template, instanceType string, count int32, zones ...string) *ec2.CreateFleetInput {
	config := types.FleetLaunchTemplateConfigRequest{
		LaunchTemplateSpecification: &types.FleetLaunchTemplateSpecificationRequest{LaunchTemplateName: &template, Version: new("$Latest")},
	}
	for _, zone := range zones {
		config.Overrides = append(config.Overrides,
			types.FleetLaunchTemplateOverridesRequest{InstanceType: types.InstanceType(instanceType), SubnetId: new(a.subnets[zone])})
	}
	return &ec2.CreateFleetInput{
		Type: types.FleetTypeInstant, LaunchTemplateConfigs: []types.FleetLaunchTemplateConfigRequest{config},
		TargetCapacitySpecification: &types.TargetCapacitySpecificationRequest{TotalTargetCapacity: &count, DefaultTargetCapacityType: "on-demand"},
		OnDemandOptions:             &types.OnDemandOptionsRequest{MinTargetCapacity: &count, SingleAvailabilityZone: new(true)},
	}
}

func inGroup(in *ec2.CreateFleetInput, name string) *ec2.CreateFleetInput {
	in.LaunchTemplateConfigs[0].Overrides[0].Placement = &types.Placement{GroupName: &name}
	return in
}

// fleet makes a call that must succeed, checks the codes inside its reply, and returns the instances.
func (a *account) fleet(in *ec2.CreateFleetInput, wantCodes ...string) []string {
	a.t.Helper()
	out := must(a.ec2.CreateFleet(a.t.Context(), in))(a.t)
	var ids, codes []string
	for _, group := range out.Instances {
		ids = append(ids, group.InstanceIds...)
	}
	for _, e := range out.Errors {
		codes = append(codes, *e.ErrorCode)
		if !slices.Contains(wantCodes, *e.ErrorCode) {
			a.t.Log(*e.ErrorMessage)
		}
	}
	equal(a.t, "errors in the reply", codes, wantCodes)
	return ids
}

func (a *account) launch(count int32) []string {
	a.t.Helper()
	return a.fleet(a.request(a.template(), p5, count, zoneA))
}

func (a *account) terminate(ids ...string) error {
	_, err := a.ec2.TerminateInstances(a.t.Context(), &ec2.TerminateInstancesInput{InstanceIds: ids})
	return err
}

func (a *account) await(what string, holds func([]awssim.Instance) bool) {
	a.t.Helper()
	deadline := time.After(30 * time.Second)
	for changed := a.Changes(); !holds(a.Instances()); changed = a.Changes() {
		select {
		case <-changed:
		case <-deadline:
			a.t.Fatalf("timed out waiting until %s", what)
		}
	}
}

func firstIs(state string) func([]awssim.Instance) bool {
	return func(all []awssim.Instance) bool { return len(all) > 0 && all[0].State == state }
}

func filter(name string, values ...string) []types.Filter {
	return []types.Filter{{Name: &name, Values: values}}
}

func tagSpec(kind types.ResourceType, key, value string) []types.TagSpecification {
	return []types.TagSpecification{{ResourceType: kind, Tags: []types.Tag{{Key: &key, Value: &value}}}}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		check(t, err)
		return value
	}
}

// code returns the AWS error code of a call's results, or "" for success.
func code[T any](_ T, err error) string {
	if known, ok := errors.AsType[smithy.APIError](err); ok {
		return known.ErrorCode()
	}
	if err != nil {
		return "no reply"
	}
	return ""
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
