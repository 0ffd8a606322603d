package awssim_test

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/weft-efa/weft/internal/sandbox/awssim"
)

const reservationFull = "ReservationCapacityExceeded"

func (a *account) reserved(id string, count int32, block bool) *ec2.CreateFleetInput {
	in := a.request(a.template(func(d *templateData) {
		d.CapacityReservationSpecification = &types.LaunchTemplateCapacityReservationSpecificationRequest{
			CapacityReservationPreference: "capacity-reservations-only",
			CapacityReservationTarget:     &types.CapacityReservationTarget{CapacityReservationId: &id},
		}
		if block {
			d.InstanceMarketOptions = &types.LaunchTemplateInstanceMarketOptionsRequest{MarketType: "capacity-block"}
		}
	}), p5, count, zoneB)
	if block {
		in.TargetCapacitySpecification.DefaultTargetCapacityType = "capacity-block"
	}
	return in
}

func TestTargetedReservation(t *testing.T) {
	a := newAccount(t, `
capacity: [{instanceType: "*", count: 0}]
reservations: [{id: cr-1, instanceType: p5.48xlarge, zone: us-east-1b, count: 3, placementGroup: paid}]`)
	a.fleet(a.reserved("cr-1", 2, false), badValue)
	a.fleet(inGroup(a.reserved("cr-1", 2, false), "paid"))
	a.fleet(inGroup(a.reserved("cr-1", 2, false), "paid"), unfulfillable, reservationFull)
	equal(t, "capacity type", a.Instances()[0].CapacityType, awssim.Reserved)

	in := &ec2.DescribeCapacityReservationsInput{Filters: filter("tag:weft.sh/discovery", "sandbox")}
	r := must(a.ec2.DescribeCapacityReservations(t.Context(), in))(t).CapacityReservations[0]
	equal(t, "free", *r.AvailableInstanceCount, 1)
	equal(t, "reservation", []string{string(r.State), string(r.ReservationType), *r.PlacementGroupArn},
		[]string{"active", "default", "arn:aws:ec2:us-east-1:111122223333:placement-group/paid"})

	a.set("reservations: [{id: cr-1, instanceType: p5.48xlarge, zone: us-east-1b, count: 3, placementGroup: paid, endsIn: 10ms}]")
	a.await("it runs on as on-demand", func(all []awssim.Instance) bool { return all[0].CapacityType == awssim.OnDemand && all[0].Live() })
}

func TestOpenReservation(t *testing.T) {
	a := newAccount(t, "reservations: [{instanceType: p5.48xlarge, zone: us-east-1b, count: 1, open: true}]")
	a.fleet(a.request(a.template(func(d *templateData) {
		d.CapacityReservationSpecification = &types.LaunchTemplateCapacityReservationSpecificationRequest{CapacityReservationPreference: "none"}
	}), p5, 1, zoneB))
	in := a.request(a.template(), p5, 2, zoneA, zoneB)
	in.OnDemandOptions.CapacityReservationOptions = &types.CapacityReservationOptionsRequest{UsageStrategy: "use-capacity-reservations-first"}
	a.fleet(in)
	all := a.Instances()
	equal(t, "capacity types", []string{all[0].CapacityType, all[1].CapacityType, all[2].CapacityType}, []string{"on-demand", "reserved", "on-demand"})
}

func TestCapacityBlock(t *testing.T) {
	a := newAccount(t, `
placementGroups: [mine]
reservations:
  - {id: cr-now, kind: capacity-block, instanceType: p5.48xlarge, zone: us-east-1b, count: 2, endsIn: 3h}
  - {id: cr-later, kind: capacity-block, instanceType: p5.48xlarge, zone: us-east-1b, count: 2, startsIn: 1h}`)
	a.fleet(a.reserved("cr-now", 1, false), badMix)
	a.fleet(inGroup(a.reserved("cr-now", 1, true), "mine"), badMix)
	a.fleet(a.reserved("cr-later", 1, true), reservationFull)
	both := a.reserved("cr-now", 1, true)
	both.LaunchTemplateConfigs = append(both.LaunchTemplateConfigs, a.reserved("cr-later", 1, true).LaunchTemplateConfigs...)
	equal(t, "two blocks", code(a.ec2.CreateFleet(t.Context(), both)), "InvalidFleetConfiguration")
	equal(t, "launched", len(a.fleet(a.reserved("cr-now", 1, true))), 1)

	a.set("reservations: [{id: cr-now, kind: capacity-block, instanceType: p5.48xlarge, zone: us-east-1b, count: 2, endsIn: 30m0.01s}]")
	equal(t, "warning", a.nextEvent().DetailType, "Capacity Block Expiration Warning")
	a.await("the block is reclaimed", firstIs(awssim.StateTerminated))
	a.fleet(a.reserved("cr-now", 1, true), reservationFull)
}
