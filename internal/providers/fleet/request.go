package fleet

import (
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/weft-efa/weft/internal/providers/awsapi"
	"github.com/weft-efa/weft/internal/providers/launchtemplate"
	"github.com/weft-efa/weft/pkg/apis/v1beta1"
)

// request depends on nothing that can change: EC2 refuses a client token that comes back with other parameters.
// A reservation is named by the launch template.
func request(cluster string, launch *v1beta1.EFALaunch) *ec2.CreateFleetInput {
	spec := &launch.Spec
	override := ec2types.FleetLaunchTemplateOverridesRequest{InstanceType: ec2types.InstanceType(spec.InstanceType), SubnetId: &spec.SubnetID}
	if spec.PlacementGroup != "" {
		override.Placement = &ec2types.Placement{GroupName: &spec.PlacementGroup}
	}
	in := &ec2.CreateFleetInput{
		Type:        ec2types.FleetTypeInstant,
		ClientToken: aws.String(string(launch.UID)),
		LaunchTemplateConfigs: []ec2types.FleetLaunchTemplateConfigRequest{{
			LaunchTemplateSpecification: &ec2types.FleetLaunchTemplateSpecificationRequest{
				LaunchTemplateName: &spec.LaunchTemplate, Version: aws.String(launchtemplate.Version),
			},
			Overrides: []ec2types.FleetLaunchTemplateOverridesRequest{override},
		}},
		TargetCapacitySpecification: &ec2types.TargetCapacitySpecificationRequest{
			TotalTargetCapacity: &spec.Count, DefaultTargetCapacityType: market(spec),
		},
		TagSpecifications: awsapi.OwnedTags(cluster, spec.Tags, ec2types.ResourceTypeFleet, ec2types.ResourceTypeInstance,
			ec2types.ResourceTypeVolume, ec2types.ResourceTypeNetworkInterface),
	}
	var minimum *int32
	var single *bool
	if spec.AllOrNothing {
		minimum, single = &spec.Count, aws.Bool(true)
	}
	if spec.CapacityType == v1beta1.CapacitySpot {
		in.SpotOptions = &ec2types.SpotOptionsRequest{
			AllocationStrategy: ec2types.SpotAllocationStrategyPriceCapacityOptimized,
			MinTargetCapacity:  minimum, SingleAvailabilityZone: single, SingleInstanceType: single,
		}
	} else if spec.AllOrNothing {
		in.OnDemandOptions = &ec2types.OnDemandOptionsRequest{
			MinTargetCapacity: minimum, SingleAvailabilityZone: single, SingleInstanceType: single,
		}
	}
	return in
}

func market(spec *v1beta1.EFALaunchSpec) ec2types.DefaultTargetCapacityType {
	switch {
	case spec.CapacityType == v1beta1.CapacitySpot:
		return ec2types.DefaultTargetCapacityTypeSpot
	case spec.ReservationType == v1beta1.ReservationCapacityBlock:
		return ec2types.DefaultTargetCapacityTypeCapacityBlock
	default:
		return ec2types.DefaultTargetCapacityTypeOnDemand
	}
}
