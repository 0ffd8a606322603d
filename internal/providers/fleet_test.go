package providers_test

import (
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/samber/lo"

	"github.com/weft-efa/weft/internal/providers"
	"github.com/weft-efa/weft/internal/providers/awsapi"
	"github.com/weft-efa/weft/internal/providers/awstest"
	"github.com/weft-efa/weft/internal/providers/fleet"
	"github.com/weft-efa/weft/internal/sandbox/scenario"
	"github.com/weft-efa/weft/pkg/apis/v1beta1"
)

func TestLaunchBuysWhatTheSpecSays(t *testing.T) {
	a := awstest.New(t, scenario.Scenario{Reservations: []scenario.Reservation{
		{ID: "cr-0a", InstanceType: p5, Zone: zone, Count: 2},
		{ID: "cr-0b", Kind: scenario.CapacityBlock, InstanceType: p5, Zone: zone, Count: 2, EndsIn: scenario.Duration(3 * time.Hour)},
	}})
	check(t, a.PlacementGroups.Ensure(t.Context(), "gang", nil))
	for name, machine := range map[string]v1beta1.Machine{
		"on-demand in a group": {CapacityType: v1beta1.CapacityOnDemand, PlacementGroup: "gang"},
		"spot":                 {CapacityType: v1beta1.CapacitySpot},
		"reservation":          {CapacityType: v1beta1.CapacityReserved, ReservationID: "cr-0a", ReservationType: v1beta1.ReservationDefault},
		"block":                {CapacityType: v1beta1.CapacityReserved, ReservationID: "cr-0b", ReservationType: v1beta1.ReservationCapacityBlock},
	} {
		t.Run(name, func(t *testing.T) {
			machine.InstanceType = p5
			launch := prepare(t, a, machine, 2)
			ids := buy(t, a, launch)
			equal(t, "a second send's instances", buy(t, a, launch), ids)
			listed := must(a.Instances.ForLaunch(t.Context(), launch.Name))
			equal(t, "instances", len(listed), 2)
			for _, got := range listed {
				equal(t, "type, zone, group and reservation", []string{got.Type, got.Zone, got.PlacementGroup, got.ReservationID},
					[]string{p5, zone, machine.PlacementGroup, machine.ReservationID})
			}
			truth := lo.LastOrEmpty(a.Cloud.Instances())
			equal(t, "capacity type", truth.CapacityType, string(machine.CapacityType))
			equal(t, "EFAs", truth.EFAs, 32)
			for _, tags := range []map[string]string{truth.Tags, truth.VolumeTags, truth.InterfaceTags} {
				equal(t, "tags", []string{tags[v1beta1.TagCluster], tags["team"]}, []string{awstest.Cluster, launch.Spec.Tags["team"]})
			}
			if machine.ReservationID != "" {
				equal(t, "a full reservation", must(a.Fleet.Launch(t.Context(), another(launch))).Failure.Reason, v1beta1.FailureReservationFull)
			}
		})
	}
	equal(t, "instances bought", len(a.Cloud.Instances()), 8)
}

func TestRefusalsAreClassified(t *testing.T) {
	fault := func(code string, inReply bool) scenario.Scenario {
		return scenario.Scenario{Faults: []scenario.Fault{{Action: "CreateFleet", Error: code, InReply: inReply}}}
	}
	three := scenario.Scenario{Capacity: []scenario.Capacity{{InstanceType: c5n, Count: 3}}}
	for name, test := range map[string]struct {
		world   scenario.Scenario
		machine v1beta1.Machine
		partial bool
		bought  int
		want    v1beta1.FailureReason
	}{
		"too few":                   {world: three, want: v1beta1.FailureCapacity},
		"too few spot":              {world: three, machine: v1beta1.Machine{CapacityType: v1beta1.CapacitySpot}, want: v1beta1.FailureCapacity},
		"too few, but some will do": {world: three, partial: true, bought: 3, want: v1beta1.FailureCapacity},
		"quota":                     {world: scenario.Scenario{Quotas: scenario.Quotas{VCPUs: new(100)}}, want: v1beta1.FailureQuota},
		"subnet": {
			world: scenario.Scenario{Subnets: []scenario.Subnet{{Zone: zone, FreeAddresses: new(3)}}}, want: v1beta1.FailureSubnetFull,
		},
		"a reservation in another account's group": {
			world:   scenario.Scenario{Reservations: []scenario.Reservation{{ID: "cr-0a", InstanceType: c5n, Zone: zone, Count: 4}}},
			machine: v1beta1.Machine{CapacityType: v1beta1.CapacityReserved, ReservationID: "cr-0a", PlacementGroup: "theirs"},
			want:    v1beta1.FailureUnsupported,
		},
		"group deleted":       {machine: v1beta1.Machine{PlacementGroup: "gone"}, want: v1beta1.FailureTransient},
		"denied":              {world: fault("UnauthorizedOperation", false), want: v1beta1.FailurePermission},
		"bad template":        {world: fault("InvalidParameterCombination", true), want: v1beta1.FailureBadTemplate},
		"unsupported":         {world: fault("Unsupported", true), want: v1beta1.FailureUnsupported},
		"throttle in a reply": {world: fault("RequestLimitExceeded", true), want: v1beta1.FailureTransient},
		"new code":            {world: fault("SomethingNew", false), want: v1beta1.FailureOther},
	} {
		t.Run(name, func(t *testing.T) {
			a := awstest.New(t, test.world)
			launch := prepare(t, a, test.machine, 4)
			launch.Spec.AllOrNothing = !test.partial
			result, err := a.Fleet.Launch(t.Context(), launch)
			if err != nil || result.Failure == nil || result.Failure.Reason != test.want || result.Failure.Code == "" {
				t.Fatalf("got failure %+v and error %v, want %s with a code", result.Failure, err, test.want)
			}
			equal(t, "instances reported and bought", []int{len(result.InstanceIDs), len(a.Cloud.Instances())}, []int{test.bought, test.bought})
			equal(t, "calls", len(a.Calls("CreateFleet")), 1)
			equal(t, "errors counted", metric(a, "weft_aws_errors_total", "ec2", "CreateFleet", result.Failure.Code), 1)
		})
	}
}

func TestNothingIsBoughtTwice(t *testing.T) {
	for name, test := range map[string]struct {
		faults  []scenario.Fault
		unknown bool
	}{
		"lost reply":     {faults: []scenario.Fault{{DropReply: true, Times: 1}}},
		"no reply":       {faults: []scenario.Fault{{HoldReply: true, Times: 1}}},
		"some throttles": {faults: []scenario.Fault{{Error: "RequestLimitExceeded", Times: 2}}},
		"server errors":  {faults: []scenario.Fault{{Error: "InternalError"}}, unknown: true},
		"refusal after a lost reply": {
			faults: []scenario.Fault{{DropReply: true, Times: 1}, {Error: "UnauthorizedOperation"}}, unknown: true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			a := awstest.New(t, scenario.Scenario{})
			launch := prepare(t, a, v1beta1.Machine{}, 2)
			if test.faults[0].HoldReply {
				a.Restart(awsapi.Options{AttemptTimeout: 500 * time.Millisecond}, providers.Options{})
			}
			for i := range test.faults {
				test.faults[i].Action = "CreateFleet"
			}
			a.Fail(test.faults...)
			result, err := a.Fleet.Launch(t.Context(), launch)
			if (err != nil) != test.unknown || result.Failure != nil || awsapi.Failure(err) != nil {
				t.Fatalf("got failure %+v and error %v; want no failure, and an error only if the outcome is unknown", result.Failure, err)
			}
			a.Fail()
			equal(t, "instances reported and bought", []int{len(buy(t, a, launch)), len(a.Cloud.Instances())}, []int{2, 2})
		})
	}
}

func TestDeletedTemplateIsRecreated(t *testing.T) {
	a := awstest.New(t, scenario.Scenario{})
	launch := prepare(t, a, v1beta1.Machine{}, 1)
	must(a.Admin.DeleteLaunchTemplate(t.Context(), &ec2.DeleteLaunchTemplateInput{LaunchTemplateName: &launch.Spec.LaunchTemplate}))
	if _, err := a.Fleet.Launch(t.Context(), launch); !errors.Is(err, fleet.ErrTemplateMissing) {
		t.Fatalf("got %v, want ErrTemplateMissing", err)
	}
	prepare(t, a, v1beta1.Machine{}, 1)
	equal(t, "instances", len(buy(t, a, launch)), 1)
}

func TestBurstOfLaunchesIsNotThrottled(t *testing.T) {
	a := awstest.New(t, scenario.Scenario{Throttle: true, Capacity: []scenario.Capacity{{InstanceType: c5n, Count: 100}}})
	// A refused launch must give its tokens back, or the next would wait for minutes.
	huge := prepare(t, a, v1beta1.Machine{}, 900)
	for range 6 {
		equal(t, "refusal", must(a.Fleet.Launch(t.Context(), another(huge))).Failure.Reason, v1beta1.FailureCapacity)
	}
	huge.Spec.Count = 2
	var launches sync.WaitGroup
	for range 7 {
		launches.Go(func() {
			if result, err := a.Fleet.Launch(t.Context(), another(huge)); err != nil || result.Failure != nil {
				t.Errorf("got failure %+v and error %v", result.Failure, err)
			}
		})
	}
	launches.Wait()
	equal(t, "calls and throttles", []float64{metric(a, "weft_aws_calls_total", "CreateFleet"), metric(a, "weft_aws_throttles_total")}, []float64{13, 0})
}

func TestRegionIsRequired(t *testing.T) {
	awstest.New(t, scenario.Scenario{})
	t.Setenv("AWS_REGION", "")
	if _, err := awsapi.New(t.Context(), awsapi.Options{}); err == nil || !strings.Contains(err.Error(), "AWS_REGION") {
		t.Errorf("got %v, want an error that names AWS_REGION", err)
	}
}
