package v1beta1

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
//
// +kubebuilder:validation:XValidation:rule="!has(self.interfaces) || size(self.interfaces) == 0 || !(has(self.primaryInterfaceType) || has(self.secondaryInterfaceType))",message="interfaces cannot be combined with primaryInterfaceType or secondaryInterfaceType"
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
	// +kubebuilder:validation:XValidation:rule="size(self) == 0 || self.exists(i, i.networkCardIndex == 0 && i.deviceIndex == 0 && i.type != 'EFAOnly')",message="needs an Interface or EFA at card 0, device 0"
	// +kubebuilder:validation:XValidation:rule="size(self) == 0 || self.exists(i, i.type != 'Interface')",message="needs at least one EFA or EFAOnly"
	// +kubebuilder:validation:XValidation:rule="self.all(a, self.exists_one(b, b.networkCardIndex == a.networkCardIndex && b.deviceIndex == a.deviceIndex))",message="a card and device can be listed only once"
	// +kubebuilder:validation:XValidation:rule="self.all(a, a.type == 'Interface' || self.exists_one(b, b.networkCardIndex == a.networkCardIndex && b.type != 'Interface'))",message="a card takes one EFA"
	Interfaces []NetworkInterface `json:"interfaces,omitempty"`
	// AddressesPerNode is how many of its subnet's IPv4 addresses a node and its pods take. It informs the planner, and
	// does not configure the node. Unset, it is worked out from the VPC CNI's settings.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65536
	AddressesPerNode *int32 `json:"addressesPerNode,omitempty"`
}

// NetworkInterface is one interface of a node.
type NetworkInterface struct {
	// NetworkCardIndex is the card that it is attached to.
	// +optional
	// +kubebuilder:default=0
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=255
	NetworkCardIndex int32 `json:"networkCardIndex"`
	// DeviceIndex is its place on that card.
	// +optional
	// +kubebuilder:default=0
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=255
	DeviceIndex int32 `json:"deviceIndex"`
	// Type is Interface, EFA or EFAOnly.
	// +kubebuilder:validation:Enum=Interface;EFA;EFAOnly
	Type InterfaceType `json:"type"`
	// SecurityGroupIDs are added to the class's groups on this interface.
	// +kubebuilder:validation:MaxItems=16
	// +listType=set
	// +kubebuilder:validation:items:MaxLength=64
	// +kubebuilder:validation:items:Pattern=`^sg-[0-9a-z]+$`
	SecurityGroupIDs []string `json:"securityGroupIDs,omitempty"`
}

// PlacementGroupReference names a placement group.
type PlacementGroupReference struct {
	// Name is the group's name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=255
	Name string `json:"name"`
}
