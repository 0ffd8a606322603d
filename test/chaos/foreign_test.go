package chaos

import (
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/weft-efa/weft/internal/sandbox"
	"github.com/weft-efa/weft/internal/sandbox/awssim"
	"github.com/weft-efa/weft/pkg/apis/v1beta1"
)

const (
	foreignImage  = "ami-0123456789abcdef0"
	foreignSubnet = "subnet-0123456789abcdef0"
	// foreignScenario holds what it takes to launch an instance that is not Weft's.
	foreignScenario = `{images: [{id: ` + foreignImage + `, name: other}], subnets: [{id: ` + foreignSubnet + `, zone: us-east-1a, tags: {team: other}}]}`
)

func isWefts(tags map[string]string) bool { return tags[v1beta1.TagCluster] == sandbox.ClusterName }

// createForeign gives the account another cluster's resources, which look just like Weft's leftovers, and some of nobody's.
func (r *run) createForeign() {
	ctx, api := r.env.Context(), r.env.EC2()
	for name, tags := range map[string][]ec2types.Tag{
		"weft-other-default-0": {
			{Key: new(v1beta1.TagCluster), Value: new("other")}, {Key: new(v1beta1.TagLaunch), Value: new("default-0")},
			{Key: new(v1beta1.TagPool), Value: new(steadyPool)}, {Key: new(v1beta1.TagNodeClass), Value: new("default")},
		},
		"weft-sandbox-by-hand": {{Key: new("kubernetes.io/cluster/" + sandbox.ClusterName), Value: new("owned")}},
	} {
		tagged := func(kind ec2types.ResourceType) []ec2types.TagSpecification {
			return []ec2types.TagSpecification{{ResourceType: kind, Tags: tags}}
		}
		_, err := api.CreatePlacementGroup(ctx, &ec2.CreatePlacementGroupInput{
			GroupName: &name, Strategy: ec2types.PlacementStrategyCluster, TagSpecifications: tagged(ec2types.ResourceTypePlacementGroup),
		})
		r.env.Must(err)
		template, err := api.CreateLaunchTemplate(ctx, &ec2.CreateLaunchTemplateInput{
			LaunchTemplateName: &name, LaunchTemplateData: &ec2types.RequestLaunchTemplateData{ImageId: new(foreignImage)},
			TagSpecifications: tagged(ec2types.ResourceTypeLaunchTemplate),
		})
		r.env.Must(err)
		launched, err := api.RunInstances(ctx, &ec2.RunInstancesInput{
			ImageId: new(foreignImage), InstanceType: ec2types.InstanceTypeR5dn24xlarge, SubnetId: new(foreignSubnet),
			MinCount: new(int32(1)), MaxCount: new(int32(1)), TagSpecifications: tagged(ec2types.ResourceTypeInstance),
		})
		r.env.Must(err)
		r.checker.foreign = append(r.checker.foreign, name, *template.LaunchTemplate.LaunchTemplateId, *launched.Instances[0].InstanceId)
	}
}

// checkForeign counts an attempt too, which the IAM policy may have stopped.
func (c *checker) checkForeign(s *sight) *violation {
	for _, call := range s.calls {
		if call.AccessKey != sandbox.ControllerAccessKey || !isWrite(call) {
			continue
		}
		for value := range maps.Values(call.Params) {
			if slices.Contains(c.foreign, value) {
				return violated(ruleForeign, "Weft called %s on %s", call.Action, value)
			}
		}
	}
	for name, node := range s.nodes {
		if _, bought := s.instances[instanceOf(node)]; !bought && (node.Spec.Unschedulable || len(node.Spec.Taints)+len(node.Finalizers) > 0) {
			return violated(ruleForeign, "node %s is not Weft's, and has a cordon, taint or finalizer", name)
		}
	}
	return nil
}

func isWrite(call awssim.Call) bool {
	return slices.Contains(writes, call.Action) || call.Action == "CreateTags"
}
