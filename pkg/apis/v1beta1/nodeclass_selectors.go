package v1beta1

// SubnetSelectorTerm matches subnets.
//
// +kubebuilder:validation:XValidation:rule="[has(self.tags), has(self.id)].exists_one(x, x)",message="set exactly one of tags and id"
type SubnetSelectorTerm struct {
	// Tags must all match. The value "*" matches any.
	// +kubebuilder:validation:MaxProperties=20
	// +kubebuilder:validation:MinProperties=1
	// +kubebuilder:validation:XValidation:rule="self.all(k, size(k) > 0 && size(self[k]) > 0)",message="tag keys and values cannot be empty; the value * matches any"
	Tags map[string]string `json:"tags,omitempty"`
	// ID is a subnet's ID.
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:Pattern=`^subnet-[0-9a-z]+$`
	ID string `json:"id,omitempty"`
}

// SecurityGroupSelectorTerm matches security groups.
//
// +kubebuilder:validation:XValidation:rule="[has(self.tags), has(self.id), has(self.name)].exists_one(x, x)",message="set exactly one of tags, id and name"
type SecurityGroupSelectorTerm struct {
	// Tags must all match. The value "*" matches any.
	// +kubebuilder:validation:MaxProperties=20
	// +kubebuilder:validation:MinProperties=1
	// +kubebuilder:validation:XValidation:rule="self.all(k, size(k) > 0 && size(self[k]) > 0)",message="tag keys and values cannot be empty; the value * matches any"
	Tags map[string]string `json:"tags,omitempty"`
	// ID is a group's ID.
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:Pattern=`^sg-[0-9a-z]+$`
	ID string `json:"id,omitempty"`
	// Name is a group's name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=255
	Name string `json:"name,omitempty"`
}

// AMISelectorTerm matches images.
//
// +kubebuilder:validation:XValidation:rule="[has(self.alias), has(self.id), has(self.ssmParameter), has(self.name) || has(self.tags)].exists_one(x, x)",message="set exactly one of alias, id, ssmParameter, and name or tags"
// +kubebuilder:validation:XValidation:rule="!has(self.name) || has(self.owner)",message="a name needs an owner, since anyone can publish an image under any name"
// +kubebuilder:validation:XValidation:rule="!has(self.owner) || has(self.name) || has(self.tags)",message="owner goes with name or tags"
type AMISelectorTerm struct {
	// Alias is a family and version of the EKS images, such as al2023@latest, al2023@v20260917 or bottlerocket@v1.50.0.
	// +kubebuilder:validation:MaxLength=40
	// +kubebuilder:validation:XValidation:rule="self.matches('^(al2023@(latest|v[0-9]{8})|bottlerocket@(latest|v?[0-9]+[.][0-9]+[.][0-9]+))$')",message="must be al2023 or bottlerocket with a version, such as al2023@latest, al2023@v20260917 or bottlerocket@v1.50.0"
	Alias string `json:"alias,omitempty"`
	// ID is an image's ID.
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:Pattern=`^ami-[0-9a-z]+$`
	ID string `json:"id,omitempty"`
	// Name is an image's name, and may hold wildcards. It needs an owner.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=128
	Name string `json:"name,omitempty"`
	// Owner is an account ID, "self" or "amazon".
	// +kubebuilder:validation:Pattern=`^([0-9]{12}|self|amazon|aws-marketplace)$`
	Owner string `json:"owner,omitempty"`
	// Tags must all match. The value "*" matches any.
	// +kubebuilder:validation:MaxProperties=20
	// +kubebuilder:validation:MinProperties=1
	// +kubebuilder:validation:XValidation:rule="self.all(k, size(k) > 0 && size(self[k]) > 0)",message="tag keys and values cannot be empty; the value * matches any"
	Tags map[string]string `json:"tags,omitempty"`
	// SSMParameter is the name of a parameter that holds an image's ID.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=2048
	SSMParameter string `json:"ssmParameter,omitempty"`
}

// CapacityReservationSelectorTerm matches reservations and Capacity Blocks.
//
// +kubebuilder:validation:XValidation:rule="[has(self.tags), has(self.id)].exists_one(x, x)",message="set exactly one of tags and id"
type CapacityReservationSelectorTerm struct {
	// Tags must all match. The value "*" matches any.
	// +kubebuilder:validation:MaxProperties=20
	// +kubebuilder:validation:MinProperties=1
	// +kubebuilder:validation:XValidation:rule="self.all(k, size(k) > 0 && size(self[k]) > 0)",message="tag keys and values cannot be empty; the value * matches any"
	Tags map[string]string `json:"tags,omitempty"`
	// ID is a reservation's ID.
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:Pattern=`^cr-[0-9a-z]+$`
	ID string `json:"id,omitempty"`
	// OwnerID is the account that owns the reservation.
	// +kubebuilder:validation:Pattern=`^[0-9]{12}$`
	OwnerID string `json:"ownerID,omitempty"`
}
