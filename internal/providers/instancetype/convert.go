package instancetype

import (
	"cmp"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/samber/lo"

	"github.com/weft-efa/weft/internal/catalog"
	"github.com/weft-efa/weft/internal/providers/awsapi"
)

// Convert turns EC2's description of a type into the catalog's, without zones or prices.
func Convert(info ec2types.InstanceTypeInfo) catalog.InstanceType {
	processor, network := lo.FromPtr(info.ProcessorInfo), lo.FromPtr(info.NetworkInfo)
	t := catalog.InstanceType{
		Name:             string(info.InstanceType),
		CPUMaker:         aws.ToString(processor.Manufacturer),
		VCPUs:            count(lo.FromPtr(info.VCpuInfo).DefaultVCpus),
		MemoryMiB:        aws.ToInt64(lo.FromPtr(info.MemoryInfo).SizeInMiB),
		Cards:            cards(network.NetworkCards),
		MaxEFAs:          count(lo.FromPtr(network.EfaInfo).MaximumEfaInterfaces),
		IPv4PerInterface: count(network.Ipv4AddressesPerInterface),
		ClusterPlacement: slices.Contains(lo.FromPtr(info.PlacementGroupInfo).SupportedStrategies, ec2types.PlacementGroupStrategyCluster),
		OnDemand:         slices.Contains(info.SupportedUsageClasses, ec2types.UsageClassTypeOnDemand),
		Spot:             slices.Contains(info.SupportedUsageClasses, ec2types.UsageClassTypeSpot),
	}
	for _, architecture := range processor.SupportedArchitectures {
		t.Arch = cmp.Or(t.Arch, awsapi.Architecture(string(architecture)))
	}
	if disks := info.InstanceStorageInfo; disks != nil && disks.NvmeSupport != ec2types.EphemeralNvmeSupportUnsupported {
		t.NVMeGB = aws.ToInt64(disks.TotalSizeInGB)
	}
	for _, gpu := range lo.FromPtr(info.GpuInfo).Gpus {
		t.GPU = catalog.GPU{
			Maker: aws.ToString(gpu.Manufacturer), Name: aws.ToString(gpu.Name), Count: t.GPU.Count + count(gpu.Count),
			MemoryMiB: int64(count(lo.FromPtr(gpu.MemoryInfo).SizeInMiB)),
		}
	}
	for _, device := range lo.FromPtr(info.NeuronInfo).NeuronDevices {
		t.Neuron = catalog.Neuron{
			Name: aws.ToString(device.Name), Devices: t.Neuron.Devices + count(device.Count),
			CoresEach: count(lo.FromPtr(device.CoreInfo).Count),
		}
	}
	return t
}

func cards(infos []ec2types.NetworkCardInfo) []catalog.NetworkCard {
	byIndex := slices.SortedFunc(slices.Values(infos), func(a, b ec2types.NetworkCardInfo) int {
		return count(a.NetworkCardIndex) - count(b.NetworkCardIndex)
	})
	cards := make([]catalog.NetworkCard, len(byIndex))
	for i, info := range byIndex {
		cards[i].Slots = count(info.MaximumNetworkInterfaces)
		for _, kind := range info.InterfaceTypes {
			cards[i].InterfaceTypes = append(cards[i].InterfaceTypes, string(kind))
		}
	}
	return cards
}

func count(n *int32) int { return int(aws.ToInt32(n)) }
