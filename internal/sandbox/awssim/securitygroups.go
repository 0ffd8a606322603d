package awssim

import (
	"cmp"
	"strconv"

	"github.com/weft-efa/weft/internal/sandbox/awssim/query"
	"github.com/weft-efa/weft/internal/sandbox/scenario"
)

const (
	securityGroupNotFound = "InvalidGroup.NotFound"
	anywhere              = "0.0.0.0/0"
)

type securityGroup scenario.SecurityGroup

func (c *Cloud) plantSecurityGroups() {
	byName := map[string]scenario.SecurityGroup{c.cluster.Name: {Name: c.cluster.Name}}
	for _, g := range c.scenario.SecurityGroups {
		byName[g.Name] = g
	}
	c.securityGroups = map[string]*securityGroup{}
	for _, g := range byName {
		g.ID, g.VPC, g.Tags = cmp.Or(g.ID, stableID("sg", g.Name)), cmp.Or(g.VPC, clusterVPC), c.plantedTags(g.Tags)
		c.securityGroups[g.ID] = (*securityGroup)(&g)
	}
}

// rule allows every protocol, between a group and either itself or anywhere.
type rule struct {
	group        *securityGroup
	egress, self bool
}

func (r rule) id() string {
	return stableID("sgr", r.group.ID, strconv.FormatBool(r.egress), strconv.FormatBool(r.self))
}

func (g *securityGroup) rules() []rule {
	rules := []rule{{group: g, egress: true}}
	if !g.NoSelfEgress {
		rules = append(rules, rule{group: g, egress: true, self: true})
	}
	if !g.NoSelfIngress {
		rules = append(rules, rule{group: g, self: true})
	}
	return rules
}

func (c *Cloud) describeSecurityGroups(r *request) error {
	id, name := func(g *securityGroup) string { return g.ID }, func(g *securityGroup) string { return g.Name }
	return listing[*securityGroup]{
		set: "securityGroupInfo", key: id, write: writeSecurityGroup, minPage: 5, maxPage: 1000,
		selectors: []selector[*securityGroup]{{"GroupId", securityGroupNotFound, id}, {"GroupName", securityGroupNotFound, name}},
		tags:      func(g *securityGroup) tags { return g.Tags },
		filters: map[string]func(*securityGroup) string{
			"group-id": id, "group-name": name, "vpc-id": func(g *securityGroup) string { return g.VPC },
		},
	}.serve(r, values(c.securityGroups))
}

func writeSecurityGroup(w *query.Writer, g *securityGroup) {
	w.Text("groupId", g.ID).Text("groupName", g.Name).Text("groupDescription", g.Name).Text("vpcId", g.VPC).
		Text("ownerId", Account).Text("securityGroupArn", ec2ARN("security-group", g.ID))
	self := func() { w.Only("groups", func() { w.Text("groupId", g.ID).Text("userId", Account) }) }
	if !g.NoSelfIngress {
		w.Only("ipPermissions", func() {
			w.Text("ipProtocol", "-1")
			self()
		})
	}
	// EC2 folds the rules for one protocol and port range into one permission.
	w.Only("ipPermissionsEgress", func() {
		w.Text("ipProtocol", "-1").Only("ipRanges", func() { w.Text("cidrIp", anywhere) })
		if !g.NoSelfEgress {
			self()
		}
	})
	writeTags(w, g.Tags)
}

func (c *Cloud) describeSecurityGroupRules(r *request) error {
	var rules []rule
	for _, g := range c.securityGroups {
		rules = append(rules, g.rules()...)
	}
	return listing[rule]{
		set: "securityGroupRuleSet", key: rule.id, minPage: 5, maxPage: 1000,
		selectors: []selector[rule]{{"SecurityGroupRuleId", "InvalidSecurityGroupRuleId.NotFound", rule.id}},
		filters:   map[string]func(rule) string{"security-group-rule-id": rule.id, "group-id": func(r rule) string { return r.group.ID }},
		write: func(w *query.Writer, r rule) {
			w.Text("securityGroupRuleId", r.id()).Text("groupId", r.group.ID).Text("groupOwnerId", Account).
				Bool("isEgress", r.egress).Text("ipProtocol", "-1").Int("fromPort", -1).Int("toPort", -1)
			if r.self {
				w.Struct("referencedGroupInfo", func() { w.Text("groupId", r.group.ID).Text("userId", Account) })
			} else {
				w.Text("cidrIpv4", anywhere)
			}
		},
	}.serve(r, rules)
}
