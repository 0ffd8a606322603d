package awssim_test

import (
	"encoding/base64"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/weft-efa/weft/internal/sandbox/awssim"
)

func TestLaunchShowsInTheLedgerAndTheAPI(t *testing.T) {
	a := newAccount(t, "")
	in := a.request(a.template(func(d *templateData) {
		d.NetworkInterfaces = append(d.NetworkInterfaces, efaOnly(1, 31)...)
		d.BlockDeviceMappings = []types.LaunchTemplateBlockDeviceMappingRequest{{
			DeviceName: new("/dev/xvda"), Ebs: &types.LaunchTemplateEbsBlockDeviceRequest{VolumeSize: new(int32(200)), Encrypted: new(true)},
		}}
		d.MetadataOptions = &types.LaunchTemplateInstanceMetadataOptionsRequest{HttpPutResponseHopLimit: new(int32(1))}
	}), p5, 2, zoneB)
	in.TagSpecifications = tagSpec("instance", "job", "train")
	freeAddresses := func() int32 {
		return *must(a.ec2.DescribeSubnets(t.Context(), &ec2.DescribeSubnetsInput{SubnetIds: []string{a.subnets[zoneB]}}))(t).Subnets[0].AvailableIpAddressCount
	}
	before := freeAddresses()
	ids := a.fleet(in)
	equal(t, "addresses used", before-freeAddresses(), 2)

	i := a.Instances()[0]
	equal(t, "ledger",
		[]string{i.ID, i.Type.Name, i.Zone, i.ZoneID, i.State, i.CapacityType, i.UserData, i.Image.Family, i.Image.Variant, i.Profile, i.Tags["job"]},
		[]string{ids[0], p5, zoneB, "use1-az4", "running", "on-demand", "hello <&>", "AL2023", "nvidia", "sandbox-node", "train"})
	equal(t, "EFAs, disk, hop limit, layers",
		[]int{i.EFAs, i.BlockDevices[0].SizeGiB, i.MetadataOptions.HopLimit, len(i.TopologyNodes)}, []int{32, 200, 1, 3})

	out := must(a.ec2.DescribeInstances(t.Context(), &ec2.DescribeInstancesInput{InstanceIds: ids[:1], Filters: filter("tag:job", "tr*")}))(t)
	seen := out.Reservations[0].Instances[0]
	equal(t, "described", []string{*seen.PrivateDnsName, *seen.Placement.AvailabilityZone, string(seen.State.Name), *seen.SecurityGroups[0].GroupId},
		[]string{i.PrivateDNSName, zoneB, "running", a.group})
	equal(t, "last card", *seen.NetworkInterfaces[31].Attachment.NetworkCardIndex, 31)
	topology := must(a.ec2.DescribeInstanceTopology(t.Context(), &ec2.DescribeInstanceTopologyInput{InstanceIds: ids[:1]}))(t)
	equal(t, "topology", topology.Instances[0].NetworkNodes, i.TopologyNodes)
}

func TestInterfaceRules(t *testing.T) {
	a := newAccount(t, "offerings: [{instanceType: hpc6id.32xlarge, zones: [us-east-1c]}]")
	public, withIPv6, unknownGroup := card(0, 0, "efa"), card(0, 0, "efa"), card(0, 0, "efa")
	public.AssociatePublicIpAddress, withIPv6.Ipv6AddressCount, unknownGroup.Groups = new(true), new(int32(1)), []string{"sg-0123"}
	addressed := card(1, 0, "efa-only")
	addressed.SecondaryPrivateIpAddressCount = new(int32(1))
	efa, plain := card(0, 0, "efa"), card(0, 0, "interface")
	for name, tc := range map[string]struct {
		instanceType string
		nics         []nic
		want         []string
	}{
		"plain primary with an EFA beside it": {p5, append([]nic{plain, card(0, 1, "efa-only")}, efaOnly(1, 31)...), nil},
		"b300 without an EFA on card 0":       {"p6-b300.48xlarge", append([]nic{plain}, efaOnly(1, 16)...), nil},
		"public IP beside efa-only":           {p5, []nic{public, card(1, 0, "efa-only")}, nil},
		"b300 with an EFA on card 0":          {"p6-b300.48xlarge", []nic{efa}, []string{badValue}},
		"device 1 on a card with one slot":    {"hpc6id.32xlarge", []nic{efa, card(1, 1, "efa-only")}, []string{badValue}},
		"efa-only primary":                    {p5, efaOnly(0, 1), []string{badValue}},
		"no primary":                          {p5, []nic{card(1, 0, "efa")}, []string{badValue}},
		"two EFAs on a card":                  {p5, []nic{efa, card(0, 1, "efa-only")}, []string{badValue}},
		"one slot twice":                      {p5, []nic{efa, plain}, []string{badValue}},
		"a card too many":                     {p5, []nic{efa, card(32, 0, "efa-only")}, []string{badValue}},
		"type without EFA":                    {"m5.large", []nic{efa}, []string{badValue}},
		"address on efa-only":                 {p5, []nic{efa, addressed}, []string{badValue}},
		"IPv6 in an IPv4 subnet":              {p5, []nic{withIPv6}, []string{badValue}},
		"public IP with two addresses":        {p5, []nic{public, card(1, 0, "efa")}, []string{badMix}},
		"unknown security group":              {p5, []nic{unknownGroup}, []string{"InvalidGroup.NotFound"}},
	} {
		t.Log(name)
		ids := a.fleet(a.request(a.template(func(d *templateData) { d.NetworkInterfaces = tc.nics }), tc.instanceType, 1, zoneC), tc.want...)
		equal(t, name, len(ids), 1-len(tc.want))
	}
}

func TestBadTemplatesFailInsideTheReply(t *testing.T) {
	a := newAccount(t, "")
	volume := func(ebs types.LaunchTemplateEbsBlockDeviceRequest) func(*templateData) {
		return func(d *templateData) {
			d.BlockDeviceMappings = []types.LaunchTemplateBlockDeviceMappingRequest{{DeviceName: new("/dev/xvda"), Ebs: &ebs}}
		}
	}
	arm := must(a.parameter(strings.Replace(imagePath, "x86_64", "arm64", 1)))(t)
	for _, tc := range []struct {
		want string
		edit func(*templateData)
	}{
		{badMix, func(d *templateData) { d.SecurityGroupIds = []string{a.group} }},
		{badMix, func(d *templateData) { d.NetworkInterfaces[0].SubnetId = new(a.subnets[zoneA]) }},
		{badValue, func(d *templateData) { d.ImageId = &arm }},
		{"InvalidAMIID.NotFound", func(d *templateData) { d.ImageId = new("ami-0123") }},
		{badValue, func(d *templateData) { d.IamInstanceProfile.Name = new("other") }},
		{"InvalidPlacementGroup.Unknown", func(d *templateData) { d.Placement = &types.LaunchTemplatePlacementRequest{GroupName: new("gone")} }},
		{"InvalidBlockDeviceMapping", volume(types.LaunchTemplateEbsBlockDeviceRequest{VolumeSize: new(int32(10))})},
		{badMix, volume(types.LaunchTemplateEbsBlockDeviceRequest{VolumeType: "gp2", Throughput: new(int32(250))})},
	} {
		equal(t, "instances", a.fleet(a.request(a.template(tc.edit), p5, 1, zoneA), tc.want), nil)
	}
	a.fleet(a.request(a.template(), "p5en.48xlarge", 1, zoneB), "Unsupported")
}

func TestBadRequestsFailTheCall(t *testing.T) {
	a := newAccount(t, "subnets: [{id: subnet-second, zone: us-east-1a}]")
	a.subnets["second"] = "subnet-second"
	template := a.template()
	for _, tc := range []struct {
		want string
		edit func(*ec2.CreateFleetInput)
	}{
		{"DryRunOperation", func(in *ec2.CreateFleetInput) { in.DryRun = new(true) }},
		{"UnsupportedOperation", func(in *ec2.CreateFleetInput) { in.Type = "" }},
		{badMix, func(in *ec2.CreateFleetInput) { in.OnDemandOptions.SingleAvailabilityZone = nil }},
		{badValue, func(in *ec2.CreateFleetInput) { *in = *a.request(template, p5, 1001, zoneA) }},
		{badValue, func(in *ec2.CreateFleetInput) { in.ClientToken = new(strings.Repeat("x", 65)) }},
		{badValue, func(in *ec2.CreateFleetInput) { in.TagSpecifications = tagSpec("instance", "aws:mine", "") }},
		{badValue, func(in *ec2.CreateFleetInput) {
			in.TagSpecifications = tagSpec("instance", "k", strings.Repeat("v", 257))
		}},
		{"MissingParameter", func(in *ec2.CreateFleetInput) { in.LaunchTemplateConfigs[0].LaunchTemplateSpecification.Version = nil }},
		{"InvalidFleetConfiguration", func(in *ec2.CreateFleetInput) { *in = *a.request(template, p5, 1, zoneA, "second") }},
		{"InvalidLaunchTemplateName.NotFoundException", func(in *ec2.CreateFleetInput) { *in = *a.request("gone", p5, 1, zoneA) }},
	} {
		in := a.request(template, p5, 1, zoneA)
		tc.edit(in)
		equal(t, "code", code(a.ec2.CreateFleet(t.Context(), in)), tc.want)
	}
	equal(t, "instances", len(a.Instances()), 0)
}

func TestCapacity(t *testing.T) {
	a := newAccount(t, "capacity: [{instanceType: p5.48xlarge, count: 3}, {instanceType: p5.48xlarge, zone: us-east-1c, count: 4}]")
	template := a.template()
	equal(t, "below the minimum", a.fleet(a.request(template, p5, 4, zoneA), unfulfillable, noCapacity), nil)

	moved := a.fleet(a.request(template, p5, 4, zoneA, zoneC), unfulfillable, noCapacity)
	for _, i := range a.Instances() {
		equal(t, "zone", i.Zone, zoneC)
	}
	a.fleet(a.request(template, p5, 1, zoneC), noCapacity)
	check(t, a.terminate(moved...))
	equal(t, "after giving back", len(a.fleet(a.request(template, p5, 4, zoneC))), 4)

	loose := a.request(template, p5, 7, zoneA, zoneB)
	loose.OnDemandOptions = nil
	equal(t, "without a minimum", len(a.fleet(loose, noCapacity, noCapacity)), 6)
}

func TestLimitsComeInsideTheReply(t *testing.T) {
	for text, want := range map[string][]string{
		"quotas: {vcpus: 191}":                            {"VcpuLimitExceeded"},
		"quotas: {vcpus: 384}":                            {unfulfillable, "VcpuLimitExceeded"},
		"subnets: [{zone: us-east-1a, freeAddresses: 3}]": {unfulfillable, "InsufficientFreeAddressesInSubnet"},
		"subnets: [{zone: us-east-1a, freeAddresses: 4}]": nil,
		`capacity: [{instanceType: "*", count: 0}]`:       {noCapacity},

		`capacity: [{instanceType: "*", count: 0, capacityType: spot}]`:                   nil,
		"faults: [{action: CreateFleet, error: VcpuLimitExceeded}]":                       {"VcpuLimitExceeded"},
		"faults: [{action: CreateFleet, error: VcpuLimitExceeded, zone: us-east-1b}]":     nil,
		"faults: [{action: CreateFleet, error: RequestLimitExceeded, inReply: true}]":     {"RequestLimitExceeded"},
		"capacity: [{instanceType: p5.48xlarge, count: 0, inPlacementGroup: true}]":       nil,
		"faults: [{action: CreateFleet, error: InsufficientInstanceCapacity, after: 1}] ": nil,
	} {
		t.Run(text, func(t *testing.T) {
			a := newAccount(t, text)
			equal(t, "launched", len(a.fleet(a.request(a.template(), p5, 4, zoneA), want...)) == 4, want == nil)
		})
	}
}

func TestAllocationStrategies(t *testing.T) {
	a := newAccount(t, "")
	in := a.request(a.template(), p5, 1, zoneA, zoneA)
	overrides := in.LaunchTemplateConfigs[0].Overrides
	overrides[0].Priority, overrides[1].Priority, overrides[1].InstanceType = new(0.0), new(1.0), "c5n.18xlarge"
	in.LaunchTemplateConfigs[0].LaunchTemplateSpecification.LaunchTemplateSpecificationUserData = new(base64.StdEncoding.EncodeToString([]byte("own")))
	a.fleet(in)
	in.ClientToken, in.OnDemandOptions.AllocationStrategy = nil, "prioritized"
	a.fleet(in)
	all := a.Instances()
	equal(t, "cheapest, first, user data", []string{all[0].Type.Name, all[1].Type.Name, all[1].UserData}, []string{"c5n.18xlarge", p5, "own"})
}

func TestSpot(t *testing.T) {
	a := newAccount(t, "capacity: [{instanceType: p5.48xlarge, capacityType: spot, count: 2}]")
	spot := func(zone string, maxPrice *string) *ec2.CreateFleetInput {
		in := a.request(a.template(), p5, 2, zone)
		in.LaunchTemplateConfigs[0].Overrides[0].MaxPrice = maxPrice
		in.TargetCapacitySpecification.DefaultTargetCapacityType, in.OnDemandOptions = "spot", nil
		in.SpotOptions = &types.SpotOptionsRequest{AllocationStrategy: "price-capacity-optimized", MinTargetCapacity: new(int32(2)), SingleInstanceType: new(true)}
		return in
	}
	ids := a.fleet(spot(zoneA, nil))
	equal(t, "capacity type", a.Instances()[1].CapacityType, awssim.Spot)
	seen := must(a.ec2.DescribeInstances(t.Context(), &ec2.DescribeInstancesInput{InstanceIds: ids}))(t)
	equal(t, "lifecycle", seen.Reservations[0].Instances[0].InstanceLifecycle, "spot")
	a.fleet(spot(zoneA, nil), unfulfillable)
	a.fleet(spot(zoneB, new("1.00")), "SpotMaxPriceTooLow")
	equal(t, "on-demand", len(a.launch(3)), 3)
}

func TestClientToken(t *testing.T) {
	a := newAccount(t, "capacity: [{instanceType: p5.48xlarge, count: 4}]")
	template := a.template()
	withToken := func(token string, count int32) *ec2.CreateFleetInput {
		in := a.request(template, p5, count, zoneA)
		in.ClientToken = &token
		return in
	}
	first := a.fleet(withToken("one", 2))
	equal(t, "replay", a.fleet(withToken("one", 2)), first)
	equal(t, "changed", code(a.ec2.CreateFleet(t.Context(), withToken("one", 1))), "IdempotentParameterMismatch")

	a.fleet(withToken("two", 4), unfulfillable, noCapacity)
	check(t, a.terminate(first...))
	a.fleet(withToken("two", 4), unfulfillable, noCapacity) // the failure is replayed too
	equal(t, "instances", len(a.Instances()), 2)
}

func TestPlacementGroups(t *testing.T) {
	a := newAccount(t, "quotas: {placementGroups: 2}\nshutdownSeconds: 3600")
	create := func(name string) string {
		return code(a.ec2.CreatePlacementGroup(t.Context(), &ec2.CreatePlacementGroupInput{
			GroupName: &name, Strategy: "cluster", TagSpecifications: tagSpec("placement-group", "gang", name),
		}))
	}
	remove := func(name string) string {
		return code(a.ec2.DeletePlacementGroup(t.Context(), &ec2.DeletePlacementGroupInput{GroupName: &name}))
	}
	equal(t, "create", []string{create("a"), create("a"), create("b"), create("c")},
		[]string{"", "InvalidPlacementGroup.Duplicate", "", "PlacementGroupLimitExceeded"})
	found := must(a.ec2.DescribePlacementGroups(t.Context(), &ec2.DescribePlacementGroupsInput{Filters: filter("tag:gang", "b")}))(t)
	equal(t, "found by tag", len(found.PlacementGroups), 1)

	template := a.template()
	ids := a.fleet(inGroup(a.request(template, p5, 2, zoneA), "a"))
	a.fleet(inGroup(a.request(template, p5, 1, zoneB), "a"), noCapacity)
	a.fleet(inGroup(a.request(template, "vt1.24xlarge", 1, zoneA), "a"), badMix)
	equal(t, "zone", a.PlacementGroups()[0].Zone, zoneA)
	check(t, a.terminate(ids...))
	equal(t, "while shutting down", remove("a"), "InvalidPlacementGroup.InUse")

	a.set("capacity: [{instanceType: p5.48xlarge, count: 1, inPlacementGroup: true}]")
	a.fleet(inGroup(a.request(template, p5, 2, zoneB), "b"), unfulfillable, noCapacity)
	check(t, a.terminate(a.fleet(inGroup(a.request(template, p5, 1, zoneB), "b"))...))
	equal(t, "delete", []string{remove("b"), remove("b")}, []string{"", "InvalidPlacementGroup.Unknown"})
}

func TestLifecycle(t *testing.T) {
	a := newAccount(t, "bootSeconds: 0.05\nshutdownSeconds: 0.05")
	ids := a.launch(2)
	a.await("it runs", firstIs(awssim.StateRunning))
	equal(t, "unknown ID", code(0, a.terminate(ids[0], "i-0123456789abcdef0")), "InvalidInstanceID.NotFound")
	equal(t, "malformed ID", code(0, a.terminate(ids[0], "node-1")), "InvalidInstanceID.Malformed")
	equal(t, "live after failed batches", a.Instances()[0].Live(), true)

	must(a.ec2.CreateTags(t.Context(), &ec2.CreateTagsInput{Resources: ids[1:], Tags: []types.Tag{{Key: new("Name"), Value: new("n")}}}))(t)
	equal(t, "tags", []string{a.Instances()[0].Tags["Name"], a.Instances()[1].Tags["Name"]}, []string{"", "n"})

	check(t, a.terminate(ids[0]))
	a.await("it is terminated", firstIs(awssim.StateTerminated))
	check(t, a.terminate(ids[0]))
	live := must(a.ec2.DescribeInstances(t.Context(), &ec2.DescribeInstancesInput{Filters: filter("instance-state-name", "pending", "running")}))(t)
	equal(t, "live instances", len(live.Reservations), 1)
}

func TestRunInstances(t *testing.T) {
	a := newAccount(t, "capacity: [{instanceType: p5.48xlarge, count: 2}]")
	run := func(least int32, dryRun bool) string {
		return code(a.ec2.RunInstances(t.Context(), &ec2.RunInstancesInput{
			LaunchTemplate: &types.LaunchTemplateSpecification{LaunchTemplateName: new(a.template())}, InstanceType: p5,
			SubnetId: new(a.subnets[zoneA]), MinCount: &least, MaxCount: new(int32(3)), DryRun: &dryRun,
		}))
	}
	equal(t, "codes", []string{run(1, true), run(3, false), run(1, false)}, []string{"DryRunOperation", noCapacity, ""})
	equal(t, "two instances with an EFA", slices.IndexFunc(a.Instances(), func(i awssim.Instance) bool { return i.EFAs != 1 }), -1)
	equal(t, "instances", len(a.Instances()), 2)
}
