// Package awssim simulates the parts of AWS that a node provisioner uses, over their real wire protocols.
package awssim

import (
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/weft-efa/weft/internal/sandbox/scenario"
)

// Account is the ID of the simulated account.
const Account = "111122223333"

// Cluster is what eks:DescribeCluster tells. Its name also names the queue, the security group, the instance
// profile NAME-node, and the value of the tag weft.sh/discovery. Every field has a default.
type Cluster struct {
	Name     string // sandbox
	Endpoint string
	// CertificateAuthority is base64 of the PEM, as EKS returns it.
	CertificateAuthority string
	Version              string // such as 1.34
	ServiceCIDR          string // 10.100.0.0/16
	IPFamily             string // ipv4 or ipv6
}

// Config describes a Cloud.
type Config struct {
	Scenario scenario.Scenario
	Cluster  Cluster
	// CallLog, if set, gets a line of JSON for each Call.
	CallLog io.Writer
	// Policy, if set, is an IAM policy document that binds the requests signed with PolicyAccessKey.
	Policy          []byte
	PolicyAccessKey string
}

// Cloud is one simulated account in us-east-1. It serves every service on the one endpoint.
type Cloud struct {
	scenario scenario.Scenario
	cluster  Cluster
}

// New returns a Cloud. Close it before the server that serves it.
func New(cfg Config) (*Cloud, error) {
	return &Cloud{scenario: cfg.Scenario, cluster: cfg.Cluster}, cfg.Scenario.Validate()
}

// ServeHTTP implements http.Handler.
func (c *Cloud) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	http.Error(w, "InvalidAction", http.StatusBadRequest)
}

// Close stops the timers, and ends long polls and held replies.
func (c *Cloud) Close() {}

// Cluster returns the cluster, with its defaults filled in.
func (c *Cloud) Cluster() Cluster { return c.cluster }

// Instances returns every instance ever launched, oldest first.
func (c *Cloud) Instances() []Instance { return nil }

// Changes returns a channel that is closed when an instance next changes. Take a new one before each read of Instances.
func (c *Cloud) Changes() <-chan struct{} { return nil }

// Calls returns every call so far, oldest first.
func (c *Cloud) Calls() []Call { return nil }

// LaunchTemplates returns the templates that exist, oldest first.
func (c *Cloud) LaunchTemplates() []LaunchTemplate { return nil }

// PlacementGroups returns the groups that exist, oldest first.
func (c *Cloud) PlacementGroups() []PlacementGroup { return nil }

// Scenario returns the scenario in force.
func (c *Cloud) Scenario() scenario.Scenario { return c.scenario }

// SetScenario replaces the scenario. Faults count afresh and the throttle buckets refill; instances stay.
func (c *Cloud) SetScenario(s scenario.Scenario) error { c.scenario = s; return s.Validate() }

// ReleaseReplies sends the replies that holdReply faults are keeping.
func (c *Cloud) ReleaseReplies() {}

// Inject makes an event happen to a live instance. For an event that AWS announces, in is the notice, after which the
// instance is terminated; 0 means 2 minutes, or 30 seconds for maintenance. Other events happen after in.
func (c *Cloud) Inject(event Event, instanceID string, in time.Duration) error {
	return fmt.Errorf("%s in %s: no instance %s", event, in, instanceID)
}
