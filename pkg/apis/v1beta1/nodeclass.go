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

// InstanceStorePolicy says what local NVMe disks are used for.
//
// +kubebuilder:validation:Enum=RAID0
type InstanceStorePolicy string

// InstanceStoreRAID0 joins the disks into one volume for images and pods' ephemeral storage.
const InstanceStoreRAID0 InstanceStorePolicy = "RAID0"

// EFANodeClassSpec is the user's part of a class.
type EFANodeClassSpec struct {
	// InstanceProfile is the name of the nodes' IAM instance profile.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=128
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
	AMISelectorTerms []AMISelectorTerm `json:"amiSelectorTerms,omitempty"`
	// CapacityReservationSelectorTerms find On-Demand Capacity Reservations and Capacity Blocks, which are used first.
	// +kubebuilder:validation:MaxItems=30
	// +listType=atomic
	CapacityReservationSelectorTerms []CapacityReservationSelectorTerm `json:"capacityReservationSelectorTerms,omitempty"`
	// Network lays out the interfaces. Unset, a node gets every EFA and uses one subnet address.
	Network Network `json:"network,omitzero"`
	// EFADriver is DevicePlugin (the default) or DRA.
	EFADriver EFADriver `json:"efaDriver,omitempty"`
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
	HugePages *resource.Quantity `json:"hugePages,omitempty"`
	// Devices overrides how many of a device each node with accelerators offers, for MIG or time-slicing.
	Devices corev1.ResourceList `json:"devices,omitempty"`
	// Proxy sends the node's own traffic through a forward proxy.
	Proxy *Proxy `json:"proxy,omitempty"`
	// BlockDeviceMappings replace the default volumes, which are encrypted gp3.
	// +kubebuilder:validation:MaxItems=50
	// +listType=atomic
	BlockDeviceMappings []BlockDeviceMapping `json:"blockDeviceMappings,omitempty"`
	// InstanceStorePolicy, set to RAID0, puts images and ephemeral storage on the local NVMe disks.
	InstanceStorePolicy InstanceStorePolicy `json:"instanceStorePolicy,omitempty"`
	// MetadataOptions configure the instance metadata service. The default is IMDSv2 with a hop limit of 1.
	MetadataOptions MetadataOptions `json:"metadataOptions,omitzero"`
	// DetailedMonitoring turns on CloudWatch's one-minute metrics.
	DetailedMonitoring *bool `json:"detailedMonitoring,omitempty"`
	// Tags go on instances, volumes, interfaces and launch templates.
	// +kubebuilder:validation:MaxProperties=40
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

// SubnetSelectorTerm matches subnets.
type SubnetSelectorTerm struct {
	// Tags must all match. The value "*" matches any.
	// +kubebuilder:validation:MaxProperties=20
	Tags map[string]string `json:"tags,omitempty"`
	// ID is a subnet's ID.
	ID string `json:"id,omitempty"`
}

// SecurityGroupSelectorTerm matches security groups.
type SecurityGroupSelectorTerm struct {
	// Tags must all match. The value "*" matches any.
	// +kubebuilder:validation:MaxProperties=20
	Tags map[string]string `json:"tags,omitempty"`
	// ID is a group's ID.
	ID string `json:"id,omitempty"`
	// Name is a group's name.
	Name string `json:"name,omitempty"`
}

// AMISelectorTerm matches images.
type AMISelectorTerm struct {
	// Alias is a family and version of the EKS images, such as al2023@latest, al2023@v20260801 or bottlerocket@v1.50.0.
	Alias string `json:"alias,omitempty"`
	// ID is an image's ID.
	ID string `json:"id,omitempty"`
	// Name is an image's name, and may hold wildcards. It needs an owner.
	Name string `json:"name,omitempty"`
	// Owner is an account ID, "self" or "amazon".
	Owner string `json:"owner,omitempty"`
	// Tags must all match. The value "*" matches any.
	// +kubebuilder:validation:MaxProperties=20
	Tags map[string]string `json:"tags,omitempty"`
	// SSMParameter is the name of a parameter that holds an image's ID.
	SSMParameter string `json:"ssmParameter,omitempty"`
}

// CapacityReservationSelectorTerm matches reservations and Capacity Blocks.
type CapacityReservationSelectorTerm struct {
	// Tags must all match. The value "*" matches any.
	// +kubebuilder:validation:MaxProperties=20
	Tags map[string]string `json:"tags,omitempty"`
	// ID is a reservation's ID.
	ID string `json:"id,omitempty"`
	// OwnerID is the account that owns the reservation.
	OwnerID string `json:"ownerID,omitempty"`
}

// InterfaceType is a kind of network interface.
type InterfaceType string

// The interface types.
const (
	// InterfaceTypeInterface has an IP address and no EFA.
	InterfaceTypeInterface InterfaceType = "Interface"
	// InterfaceTypeEFA has both.
	InterfaceTypeEFA InterfaceType = "EFA"
	// InterfaceTypeEFAOnly has an EFA and no IP address.
	InterfaceTypeEFAOnly InterfaceType = "EFAOnly"
)

// Network lays out a node's interfaces, by type or as a list.
type Network struct {
	// PrimaryInterfaceType is EFA or Interface. Unset, Weft chooses.
	// +kubebuilder:validation:Enum=EFA;Interface
	PrimaryInterfaceType InterfaceType `json:"primaryInterfaceType,omitempty"`
	// SecondaryInterfaceType is EFAOnly or EFA. Unset, Weft chooses.
	// +kubebuilder:validation:Enum=EFAOnly;EFA
	SecondaryInterfaceType InterfaceType `json:"secondaryInterfaceType,omitempty"`
	// Interfaces spells the layout out. Types that cannot take it are not used.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	Interfaces []NetworkInterface `json:"interfaces,omitempty"`
}

// NetworkInterface is one interface of a node.
type NetworkInterface struct {
	// NetworkCardIndex is the card that it is attached to.
	// +optional
	NetworkCardIndex int32 `json:"networkCardIndex"`
	// DeviceIndex is its place on that card.
	// +optional
	DeviceIndex int32 `json:"deviceIndex"`
	// Type is Interface, EFA or EFAOnly.
	// +kubebuilder:validation:Enum=Interface;EFA;EFAOnly
	Type InterfaceType `json:"type"`
	// SecurityGroupIDs are added to the class's groups on this interface.
	// +kubebuilder:validation:MaxItems=16
	// +listType=set
	SecurityGroupIDs []string `json:"securityGroupIDs,omitempty"`
}

// PlacementGroupReference names a placement group.
type PlacementGroupReference struct {
	// Name is the group's name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=255
	Name string `json:"name"`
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
	KubeReserved map[string]string `json:"kubeReserved,omitempty"`
	// SystemReserved is kept for the operating system: cpu, memory, ephemeral-storage or pid.
	SystemReserved map[string]string `json:"systemReserved,omitempty"`
	// EvictionHard gives the thresholds at which pods are evicted, as quantities or percentages.
	EvictionHard map[string]string `json:"evictionHard,omitempty"`
	// ClusterDNS lists the cluster's DNS servers.
	// +listType=atomic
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
	URL string `json:"url"`
	// NoProxy is added to the hosts and ranges that Weft always reaches directly.
	// +listType=atomic
	NoProxy []string `json:"noProxy,omitempty"`
}

// BlockDeviceMapping is one EBS volume of a node.
type BlockDeviceMapping struct {
	// DeviceName is the device, such as /dev/xvda.
	DeviceName string `json:"deviceName"`
	// EBS describes the volume.
	EBS BlockDevice `json:"ebs"`
	// RootVolume marks the volume that holds pods' storage, where it is not the family's usual one.
	RootVolume bool `json:"rootVolume,omitempty"`
}

// BlockDevice describes an EBS volume.
type BlockDevice struct {
	// VolumeSize is the size, such as 500Gi.
	VolumeSize *resource.Quantity `json:"volumeSize,omitempty"`
	// VolumeType is the EBS type. The default is gp3.
	// +kubebuilder:validation:Enum=standard;io1;io2;gp2;sc1;st1;gp3
	VolumeType string `json:"volumeType,omitempty"`
	// IOPS is the provisioned operations a second.
	IOPS *int32 `json:"iops,omitempty"`
	// Throughput is the provisioned MiB a second, for gp3.
	Throughput *int32 `json:"throughput,omitempty"`
	// Encrypted is on by default.
	Encrypted *bool `json:"encrypted,omitempty"`
	// KMSKeyID is the key to encrypt with, in place of the account's default.
	KMSKeyID string `json:"kmsKeyID,omitempty"`
	// SnapshotID is a snapshot to start from.
	SnapshotID string `json:"snapshotID,omitempty"`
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
type LaunchTemplateReference struct {
	// ID is the template's ID.
	ID string `json:"id,omitempty"`
	// Name is the template's name.
	Name string `json:"name,omitempty"`
	// Version is a number, $Latest or $Default (the default).
	Version string `json:"version,omitempty"`
}
