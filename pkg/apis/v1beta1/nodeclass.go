package v1beta1

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// EFANodeClass says how nodes are launched.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=weft,shortName=efaclass
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Family",type=string,JSONPath=`.spec.amiFamily`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
type EFANodeClass struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   EFANodeClassSpec   `json:"spec"`
	Status EFANodeClassStatus `json:"status,omitempty"`
}

// EFANodeClassList is a list of classes.
//
// +kubebuilder:object:root=true
type EFANodeClassList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []EFANodeClass `json:"items"`
}

// AMIFamily is a kind of image, which decides the format of the user data.
//
// +kubebuilder:validation:Enum=AL2023;Bottlerocket;Custom
type AMIFamily string

// The image families.
const (
	AMIFamilyAL2023       AMIFamily = "AL2023"
	AMIFamilyBottlerocket AMIFamily = "Bottlerocket"
	AMIFamilyCustom       AMIFamily = "Custom"
)

// EFADriver is what hands a node's EFAs to pods.
//
// +kubebuilder:validation:Enum=DevicePlugin;DRA
type EFADriver string

// The EFA drivers.
const (
	EFADriverDevicePlugin EFADriver = "DevicePlugin"
	EFADriverDRA          EFADriver = "DRA"
)

// GPUDriver is what hands a node's NVIDIA GPUs to pods.
//
// +kubebuilder:validation:Enum=DevicePlugin;DRA
type GPUDriver string

// The GPU drivers.
const (
	GPUDriverDevicePlugin GPUDriver = "DevicePlugin"
	GPUDriverDRA          GPUDriver = "DRA"
)

// DeviceClass declares that nodes will have devices of a DRA device class.
type DeviceClass struct {
	// Name is that of the DeviceClass, such as neuron.aws.com.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	Name string `json:"name"`
	// Count is how many each node has.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=10000
	Count int32 `json:"count"`
	// Driver is the driver that publishes them. If it is set, a node waits for that driver's ResourceSlices before it
	// is opened to pods that claim them.
	// +kubebuilder:validation:MaxLength=63
	Driver string `json:"driver,omitempty"`
	// InstanceTypes are the types that have them. Without any, every type does, or for an accelerator every type
	// with that kind. Of several entries with one name, a type takes the first that applies to it.
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MaxLength=63
	// +listType=atomic
	InstanceTypes []string `json:"instanceTypes,omitempty"`
}

// InstanceStorePolicy says what local NVMe disks are used for.
//
// +kubebuilder:validation:Enum=RAID0
type InstanceStorePolicy string

// InstanceStoreRAID0 joins the disks into one volume for images and pods' ephemeral storage.
const InstanceStoreRAID0 InstanceStorePolicy = "RAID0"

// EFANodeClassSpec is the user's part of a class.
//
// +kubebuilder:validation:XValidation:rule="!(has(self.amiFamily) && self.amiFamily == 'Custom') || (has(self.amiSelectorTerms) && size(self.amiSelectorTerms) > 0)",message="amiFamily Custom needs amiSelectorTerms"
// +kubebuilder:validation:XValidation:rule="!(has(self.amiFamily) && self.amiFamily == 'Custom') || !has(self.proxy)",message="proxy cannot be applied to amiFamily Custom; set it up in userData"
// +kubebuilder:validation:XValidation:rule="!(has(self.amiFamily) && self.amiFamily == 'Custom') || !has(self.parallelImagePull) || !self.parallelImagePull",message="parallelImagePull cannot be applied to amiFamily Custom; set it up in userData"
// +kubebuilder:validation:XValidation:rule="!has(self.amiFamily) || self.amiFamily == 'Custom' || !has(self.amiSelectorTerms) || self.amiSelectorTerms.all(t, !has(t.alias) || t.alias.startsWith('bottlerocket@') == (self.amiFamily == 'Bottlerocket'))",message="amiFamily and the alias name different families"
// +kubebuilder:validation:XValidation:rule="!has(self.associatePublicIPAddress) || !self.associatePublicIPAddress || !has(self.network) || !has(self.network.interfaces) || size(self.network.interfaces.filter(i, i.type != 'EFAOnly')) <= 1",message="associatePublicIPAddress needs a single interface with an IP address; make the others EFAOnly"
type EFANodeClassSpec struct {
	// InstanceProfile is the name of the nodes' IAM instance profile.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=128
	// +kubebuilder:validation:XValidation:rule="self.matches('^[A-Za-z0-9_+=,.@-]+$')",message="must be the name of an instance profile, not its ARN"
	InstanceProfile string `json:"instanceProfile"`
	// SubnetSelectorTerms find the subnets. A subnet that matches any term may be used.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=30
	// +listType=atomic
	SubnetSelectorTerms []SubnetSelectorTerm `json:"subnetSelectorTerms"`
	// SecurityGroupSelectorTerms find the security groups. One must allow all traffic from and to itself.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=30
	// +listType=atomic
	SecurityGroupSelectorTerms []SecurityGroupSelectorTerm `json:"securityGroupSelectorTerms"`
	// AMIFamily is AL2023, Bottlerocket or Custom. Unset, it is the family of the alias, or else AL2023.
	AMIFamily AMIFamily `json:"amiFamily,omitempty"`
	// AMISelectorTerms find the images. Without any, the family's latest EKS images are used.
	// +kubebuilder:validation:MaxItems=30
	// +listType=atomic
	// +kubebuilder:validation:XValidation:rule="size(self) <= 1 || !self.exists(t, has(t.alias))",message="an alias must be the only term"
	AMISelectorTerms []AMISelectorTerm `json:"amiSelectorTerms,omitempty"`
	// CapacityReservationSelectorTerms find On-Demand Capacity Reservations and Capacity Blocks, which are used first.
	// +kubebuilder:validation:MaxItems=30
	// +listType=atomic
	CapacityReservationSelectorTerms []CapacityReservationSelectorTerm `json:"capacityReservationSelectorTerms,omitempty"`
	// Network lays out the interfaces. Unset, a node gets every EFA, and only its primary interface has an IP address.
	Network Network `json:"network,omitzero"`
	// EFADriver is DevicePlugin (the default) or DRA.
	EFADriver EFADriver `json:"efaDriver,omitempty"`
	// GPUDriver is DevicePlugin (the default), for pods that request nvidia.com/gpu, or DRA, for pods that claim gpu.nvidia.com.
	GPUDriver GPUDriver `json:"gpuDriver,omitempty"`
	// AssociatePublicIPAddress gives nodes a public address. It is off by default.
	AssociatePublicIPAddress *bool `json:"associatePublicIPAddress,omitempty"`
	// PlacementGroup names a cluster placement group of yours, to use in place of one for each gang.
	PlacementGroup *PlacementGroupReference `json:"placementGroup,omitempty"`
	// UserData is merged with Weft's: shell, MIME or NodeConfig for AL2023, and TOML for Bottlerocket.
	// For Custom it is passed on unchanged.
	// +kubebuilder:validation:MaxLength=65536
	UserData string `json:"userData,omitempty"`
	// Kubelet sets the kubelet's reservations and limits.
	Kubelet Kubelet `json:"kubelet,omitzero"`
	// HugePages is the memory to set aside as 2 MiB huge pages, such as 21000Mi.
	// +kubebuilder:validation:XValidation:rule="!string(self).startsWith('-')",message="cannot be negative"
	HugePages *resource.Quantity `json:"hugePages,omitempty"`
	// Devices says how many of an extended resource each node offers. An accelerator applies to the types with that
	// kind, as for MIG or time-slicing, and any other device to every type.
	// +kubebuilder:validation:MaxProperties=32
	// +kubebuilder:validation:XValidation:rule="self.all(k, k.contains('/') && k != 'vpc.amazonaws.com/efa')",message="takes accelerators, such as nvidia.com/gpu, and other devices; the number of EFAs follows network"
	Devices corev1.ResourceList `json:"devices,omitempty"`
	// DeviceClasses are the DRA device classes that nodes will have, other than EFAs, whole NVIDIA GPUs and
	// ComputeDomains' channels. Claims for them are planned by count.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	DeviceClasses []DeviceClass `json:"deviceClasses,omitempty"`
	// Proxy sends the node's own traffic through a forward proxy.
	Proxy *Proxy `json:"proxy,omitempty"`
	// BlockDeviceMappings change or add to the default volumes, which are encrypted gp3 with 200Gi for pods,
	// or the image's size if that is larger.
	// +kubebuilder:validation:MaxItems=50
	// +listType=atomic
	// +kubebuilder:validation:XValidation:rule="self.all(a, self.exists_one(b, b.deviceName == a.deviceName))",message="a device can be listed only once"
	// +kubebuilder:validation:XValidation:rule="size(self.filter(m, has(m.rootVolume) && m.rootVolume)) <= 1",message="only one volume can be the rootVolume"
	BlockDeviceMappings []BlockDeviceMapping `json:"blockDeviceMappings,omitempty"`
	// InstanceStorePolicy, set to RAID0, puts images and ephemeral storage on the local NVMe disks.
	InstanceStorePolicy InstanceStorePolicy `json:"instanceStorePolicy,omitempty"`
	// ParallelImagePull downloads and unpacks an image's layers in parallel, with the SOCI snapshotter. It raises the
	// default throughput of the volume for images to 600 MiB a second.
	ParallelImagePull bool `json:"parallelImagePull,omitempty"`
	// MetadataOptions configure the instance metadata service. The default is IMDSv2 with a hop limit of 1.
	MetadataOptions MetadataOptions `json:"metadataOptions,omitzero"`
	// DetailedMonitoring turns on CloudWatch's one-minute metrics.
	DetailedMonitoring *bool `json:"detailedMonitoring,omitempty"`
	// Tags go on instances, volumes, interfaces and launch templates.
	// +kubebuilder:validation:MaxProperties=40
	// +kubebuilder:validation:XValidation:rule="self.all(k, size(k) > 0 && size(k) <= 127 && size(self[k]) <= 256)",message="a key takes 1 to 127 characters, and a value at most 256"
	// +kubebuilder:validation:XValidation:rule="self.all(k, !k.matches('^((?i:aws):|eks:|weft[.]sh/|karpenter[.]sh/|karpenter[.]k8s[.]aws/|kubernetes[.]io/cluster/|k8s[.]io/cluster-autoscaler/)'))",message="keys that start with aws:, eks:, weft.sh/, karpenter.sh/, karpenter.k8s.aws/, kubernetes.io/cluster/ or k8s.io/cluster-autoscaler/ are reserved"
	Tags map[string]string `json:"tags,omitempty"`
	// LaunchTemplate is a template of yours to use as the base. Weft never changes it.
	LaunchTemplate *LaunchTemplateReference `json:"launchTemplate,omitempty"`
}

// Family is the image family: AMIFamily, or else that of the alias, or else AL2023.
func (s *EFANodeClassSpec) Family() AMIFamily {
	if s.AMIFamily != "" {
		return s.AMIFamily
	}
	for _, term := range s.AMISelectorTerms {
		if strings.HasPrefix(term.Alias, "bottlerocket@") {
			return AMIFamilyBottlerocket
		}
	}
	return AMIFamilyAL2023
}

// Kubelet holds the kubelet settings that change what a node offers, and a few that are often set with them.
type Kubelet struct {
	// MaxPods is the most pods. The default follows the interface layout.
	// +kubebuilder:validation:Minimum=1
	MaxPods *int32 `json:"maxPods,omitempty"`
	// PodsPerCore caps the pods for each vCPU.
	// +kubebuilder:validation:Minimum=0
	PodsPerCore *int32 `json:"podsPerCore,omitempty"`
	// KubeReserved is kept for Kubernetes' own daemons: cpu, memory, ephemeral-storage or pid.
	// +kubebuilder:validation:MaxProperties=4
	// +kubebuilder:validation:XValidation:rule="self.all(k, k in ['cpu', 'memory', 'ephemeral-storage', 'pid'])",message="the keys are cpu, memory, ephemeral-storage and pid"
	// +kubebuilder:validation:XValidation:rule="self.all(k, isQuantity(self[k]) && !self[k].startsWith('-'))",message="values must be amounts such as 500m or 2Gi"
	KubeReserved map[string]string `json:"kubeReserved,omitempty"`
	// SystemReserved is kept for the operating system: cpu, memory, ephemeral-storage or pid.
	// +kubebuilder:validation:MaxProperties=4
	// +kubebuilder:validation:XValidation:rule="self.all(k, k in ['cpu', 'memory', 'ephemeral-storage', 'pid'])",message="the keys are cpu, memory, ephemeral-storage and pid"
	// +kubebuilder:validation:XValidation:rule="self.all(k, isQuantity(self[k]) && !self[k].startsWith('-'))",message="values must be amounts such as 500m or 2Gi"
	SystemReserved map[string]string `json:"systemReserved,omitempty"`
	// EvictionHard gives the thresholds at which pods are evicted, as quantities or percentages.
	// +kubebuilder:validation:MaxProperties=6
	// +kubebuilder:validation:XValidation:rule="self.all(k, k in ['memory.available', 'nodefs.available', 'nodefs.inodesFree', 'imagefs.available', 'imagefs.inodesFree', 'pid.available'])",message="the signals are memory.available, nodefs.available, nodefs.inodesFree, imagefs.available, imagefs.inodesFree and pid.available"
	// +kubebuilder:validation:XValidation:rule="self.all(k, (self[k].endsWith('%') || isQuantity(self[k])) && !self[k].startsWith('-'))",message="values must be amounts or percentages, such as 500Mi or 5%"
	EvictionHard map[string]string `json:"evictionHard,omitempty"`
	// ClusterDNS lists the cluster's DNS servers.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=8
	// +kubebuilder:validation:items:MaxLength=45
	// +kubebuilder:validation:XValidation:rule="self.all(a, isIP(a))",message="must be IP addresses"
	ClusterDNS []string `json:"clusterDNS,omitempty"`
	// CPUManagerPolicy is none or static.
	// +kubebuilder:validation:Enum=none;static
	CPUManagerPolicy string `json:"cpuManagerPolicy,omitempty"`
	// TopologyManagerPolicy aligns a pod's CPUs and devices by NUMA node.
	// +kubebuilder:validation:Enum=none;best-effort;restricted;single-numa-node
	TopologyManagerPolicy string `json:"topologyManagerPolicy,omitempty"`
}

// Proxy is a forward proxy for the node's own traffic.
type Proxy struct {
	// URL is the proxy's address, such as http://proxy.internal:3128.
	// +kubebuilder:validation:MaxLength=1024
	// +kubebuilder:validation:XValidation:rule="isURL(self) && url(self).getScheme() in ['http', 'https']",message="must be an address such as http://proxy.internal:3128"
	URL string `json:"url"`
	// NoProxy is added to the hosts and ranges that Weft always reaches directly.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MaxLength=253
	// +kubebuilder:validation:items:Pattern=`^[-A-Za-z0-9._:/*\[\]]+$`
	NoProxy []string `json:"noProxy,omitempty"`
}

// BlockDeviceMapping is one EBS volume of a node.
type BlockDeviceMapping struct {
	// DeviceName is the device, such as /dev/xvda.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=64
	DeviceName string `json:"deviceName"`
	// EBS describes the volume.
	EBS BlockDevice `json:"ebs"`
	// RootVolume marks the volume that holds pods' storage, where it is not the family's usual one.
	RootVolume bool `json:"rootVolume,omitempty"`
}

// BlockDevice describes an EBS volume.
//
// +kubebuilder:validation:XValidation:rule="!has(self.throughput) || !has(self.volumeType) || self.volumeType == 'gp3'",message="only gp3 takes throughput"
// +kubebuilder:validation:XValidation:rule="!has(self.iops) || !has(self.volumeType) || self.volumeType in ['gp3', 'io1', 'io2']",message="only gp3, io1 and io2 take iops"
// +kubebuilder:validation:XValidation:rule="has(self.iops) || !has(self.volumeType) || !(self.volumeType in ['io1', 'io2'])",message="io1 and io2 need iops"
// +kubebuilder:validation:XValidation:rule="!has(self.kmsKeyID) || !has(self.encrypted) || self.encrypted",message="a kmsKeyID needs encryption"
type BlockDevice struct {
	// VolumeSize is the size, such as 500Gi.
	VolumeSize *resource.Quantity `json:"volumeSize,omitempty"`
	// VolumeType is the EBS type. The default is gp3.
	// +kubebuilder:validation:Enum=standard;io1;io2;gp2;sc1;st1;gp3
	VolumeType string `json:"volumeType,omitempty"`
	// IOPS is the provisioned operations a second.
	// +kubebuilder:validation:Minimum=100
	IOPS *int32 `json:"iops,omitempty"`
	// Throughput is the provisioned MiB a second, for gp3.
	// +kubebuilder:validation:Minimum=125
	Throughput *int32 `json:"throughput,omitempty"`
	// Encrypted is on by default.
	Encrypted *bool `json:"encrypted,omitempty"`
	// KMSKeyID is the key to encrypt with, in place of the account's default.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=2048
	KMSKeyID string `json:"kmsKeyID,omitempty"`
	// SnapshotID is a snapshot to start from.
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:Pattern=`^snap-[0-9a-z]+$`
	SnapshotID string `json:"snapshotID,omitempty"`
	// VolumeInitializationRate is the MiB a second at which EBS fills the volume from its snapshot, which is snapshotID or
	// the image's own. AWS charges for it.
	// +kubebuilder:validation:Minimum=100
	// +kubebuilder:validation:Maximum=300
	VolumeInitializationRate *int32 `json:"volumeInitializationRate,omitempty"`
	// DeleteOnTermination is on by default.
	DeleteOnTermination *bool `json:"deleteOnTermination,omitempty"`
}

// MetadataOptions configure the instance metadata service.
type MetadataOptions struct {
	// HTTPEndpoint is enabled (the default) or disabled.
	// +kubebuilder:validation:Enum=enabled;disabled
	HTTPEndpoint string `json:"httpEndpoint,omitempty"`
	// HTTPProtocolIPv6 is enabled or disabled. The default follows the cluster's IP family.
	// +kubebuilder:validation:Enum=enabled;disabled
	HTTPProtocolIPv6 string `json:"httpProtocolIPv6,omitempty"`
	// HTTPPutResponseHopLimit is 1 by default, which keeps pods from the node's credentials.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=64
	HTTPPutResponseHopLimit *int32 `json:"httpPutResponseHopLimit,omitempty"`
	// HTTPTokens is required (the default: IMDSv2 only) or optional.
	// +kubebuilder:validation:Enum=required;optional
	HTTPTokens string `json:"httpTokens,omitempty"`
}

// LaunchTemplateReference names one version of a launch template.
//
// +kubebuilder:validation:XValidation:rule="has(self.id) != has(self.name)",message="set exactly one of id and name"
type LaunchTemplateReference struct {
	// ID is the template's ID.
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:Pattern=`^lt-[0-9a-z]+$`
	ID string `json:"id,omitempty"`
	// Name is the template's name.
	// +kubebuilder:validation:MinLength=3
	// +kubebuilder:validation:MaxLength=128
	Name string `json:"name,omitempty"`
	// Version is a number, $Latest or $Default (the default).
	// +kubebuilder:validation:Pattern=`^([1-9][0-9]{0,8}|[$]Latest|[$]Default)$`
	Version string `json:"version,omitempty"`
}
