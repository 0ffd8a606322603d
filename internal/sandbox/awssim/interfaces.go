package awssim

import (
	"cmp"
	"slices"

	"github.com/weft-efa/weft/internal/sandbox/awssim/query"
)

const maxGroupsPerInterface = 5

// interfaceSpec is a network interface that a launch asks for.
type interfaceSpec struct {
	Interface
	params *query.Params
}

func isPrimary(p *query.Params) bool {
	return p.Int("NetworkCardIndex") == 0 && p.Int("DeviceIndex") == 0
}

func (n interfaceSpec) hasIP() bool { return n.Type != efaOnlyInterface }
func (n interfaceSpec) isEFA() bool { return n.Type != plainInterface }

func (n interfaceSpec) wantsIPv6() bool {
	return n.params.Int("Ipv6AddressCount") > 0 || n.params.Int("Ipv6PrefixCount") > 0 || n.params.Bool("PrimaryIpv6")
}

// addresses counts the IPv4 addresses that the interface takes from its subnet.
func (n interfaceSpec) addresses() int {
	if !n.hasIP() {
		return 0
	}
	return 1 + max(0, n.params.Int("SecondaryPrivateIpAddressCount")) + 16*max(0, n.params.Int("Ipv4PrefixCount"))
}

func (s *launchSpec) securityGroupIDs() []string {
	var ids []string
	for _, n := range s.interfaces {
		ids = append(ids, n.SecurityGroupIDs...)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

func (c *Cloud) resolveInterfaces(s *launchSpec) error {
	requested := s.data.List("NetworkInterface")
	switch {
	case len(requested) == 0:
		s.interfaces = []interfaceSpec{{Interface: Interface{
			Type: plainInterface, SubnetID: s.subnet.ID, SecurityGroupIDs: s.data.Texts("SecurityGroupId"), DeleteOnTermination: true,
		}}}
	case s.data.Has("SecurityGroupId") || s.data.Has("SecurityGroup"):
		return invalidCombination("Network interfaces and an instance-level security groups may not be specified on the same request.")
	}
	for _, p := range requested {
		if !p.Has("DeviceIndex") {
			return invalidValue("Each network interface requires a device index.")
		}
		s.interfaces = append(s.interfaces, interfaceSpec{params: p, Interface: Interface{
			NetworkCardIndex: p.Int("NetworkCardIndex"), DeviceIndex: p.Int("DeviceIndex"),
			Type: cmp.Or(p.Text("InterfaceType"), plainInterface), SubnetID: cmp.Or(p.Text("SubnetId"), s.subnet.ID),
			SecurityGroupIDs: p.Texts("SecurityGroupId"), DeleteOnTermination: p.Bool("DeleteOnTermination"),
		}})
	}
	slices.SortStableFunc(s.interfaces, func(a, b interfaceSpec) int {
		return cmp.Or(cmp.Compare(a.NetworkCardIndex, b.NetworkCardIndex), cmp.Compare(a.DeviceIndex, b.DeviceIndex))
	})
	for i, n := range s.interfaces {
		if err := cmp.Or(checkCard(s.instanceType, n, s.interfaces[:i]), checkEFAOnly(n), c.checkNetwork(s, n)); err != nil {
			return err
		}
	}
	return checkLayout(s.instanceType, s.interfaces)
}

// checkCard holds an interface to the rules of its network card, given the interfaces before it.
func checkCard(t *instanceType, n interfaceSpec, earlier []interfaceSpec) error {
	card := n.NetworkCardIndex
	if card < 0 || card >= len(t.SlotsPerCard) {
		return invalidValue("Network card index %d is invalid: %s has %d network cards.", card, t.Name, len(t.SlotsPerCard))
	}
	if !slices.Contains(t.accepts(card), n.Type) {
		return invalidValue("Network card %d of %s does not support the interface type '%s'.", card, t.Name, n.Type)
	}
	if n.DeviceIndex < 0 || n.DeviceIndex >= t.SlotsPerCard[card] {
		return invalidValue("Device index %d is invalid: network card %d of %s takes %d interfaces.",
			n.DeviceIndex, card, t.Name, t.SlotsPerCard[card])
	}
	for _, other := range earlier {
		switch {
		case other.NetworkCardIndex != card:
		case other.DeviceIndex == n.DeviceIndex:
			return invalidValue("Each network interface requires a unique device index on network card %d.", card)
		case other.isEFA() && n.isEFA():
			return invalidValue("Network card %d can have only one EFA interface.", card)
		}
	}
	return nil
}

func checkEFAOnly(n interfaceSpec) error {
	for _, field := range []string{
		"AssociatePublicIpAddress", "PrivateIpAddress", "PrivateIpAddresses", "SecondaryPrivateIpAddressCount",
		"Ipv4Prefix", "Ipv4PrefixCount", "Ipv6AddressCount", "Ipv6Addresses", "Ipv6Prefix", "Ipv6PrefixCount",
		"PrimaryIpv6", "ConnectionTrackingSpecification",
	} {
		if !n.hasIP() && n.params.Has(field) {
			return invalidValue("%s is not supported for the interface type efa-only.", field)
		}
	}
	return nil
}

func (c *Cloud) checkNetwork(s *launchSpec, n interfaceSpec) error {
	switch own := c.subnets[n.SubnetID]; {
	case own == nil:
		return notFound(subnetNotFound, n.SubnetID)
	case own.Zone != s.zone() || own.VPC != s.subnet.VPC:
		return invalidCombination("The subnets of all network interfaces must be in one Availability Zone and VPC.")
	case n.wantsIPv6() && !own.IPv6:
		return invalidValue("The subnet %s does not have an IPv6 CIDR block.", own.ID)
	case len(n.SecurityGroupIDs) > maxGroupsPerInterface:
		return fail("SecurityGroupsPerInterfaceLimitExceeded", "An interface can have at most %d security groups.", maxGroupsPerInterface)
	}
	for _, id := range n.SecurityGroupIDs {
		switch g := c.securityGroups[id]; {
		case g == nil:
			return notFound(securityGroupNotFound, id)
		case g.VPC != s.subnet.VPC:
			return fail("InvalidParameter", "Security group %s and subnet %s belong to different networks.", id, s.subnet.ID)
		}
	}
	return nil
}

// checkLayout holds the sorted interfaces to the rules for a whole instance.
func checkLayout(t *instanceType, interfaces []interfaceSpec) error {
	withIP := where(interfaces, interfaceSpec.hasIP)
	wantsPublicIP := slices.ContainsFunc(interfaces, func(n interfaceSpec) bool { return n.params.Bool("AssociatePublicIpAddress") })
	switch primary := interfaces[0]; {
	case !isPrimary(primary.params):
		return invalidValue("When specifying network interfaces, you must include a device at index 0 of network card 0.")
	case !primary.hasIP():
		return invalidValue("The primary network interface cannot be of type efa-only.")
	case len(where(interfaces, interfaceSpec.isEFA)) > t.MaxEFAs:
		return invalidValue("The instance type %s supports at most %d EFA interfaces.", t.Name, t.MaxEFAs)
	case wantsPublicIP && len(withIP) > 1:
		return invalidCombination("The associatePublicIPAddress parameter cannot be specified when launching with multiple network interfaces.")
	}
	return nil
}

func (s *launchSpec) getsPublicIP() bool {
	if primary := s.interfaces[0].params; primary.Has("AssociatePublicIpAddress") {
		return primary.Bool("AssociatePublicIpAddress")
	}
	return s.subnet.Public && len(where(s.interfaces, interfaceSpec.hasIP)) == 1
}
