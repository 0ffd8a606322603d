package launchtemplate

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"strings"
	"testing"

	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/google/go-cmp/cmp"
)

const examples = "../../../examples/nodeclass/"

func run(stdin, args string) (stdout, stderr string, err error) {
	var out, notes bytes.Buffer
	cmd := Command()
	cmd.SilenceUsage = true
	cmd.SetIn(strings.NewReader(stdin))
	cmd.SetOut(&out)
	cmd.SetErr(&notes)
	cmd.SetArgs(append([]string{}, strings.Fields(args)...))
	err = cmd.Execute()
	return out.String(), notes.String(), err
}

func TestWithoutAClass(t *testing.T) {
	stdout, stderr, err := run("", "--instance-type hpc6id.32xlarge --security-group-ids sg-2,sg-1")
	if err != nil || stderr != "" {
		t.Fatal(err, stderr)
	}
	want := `{"InstanceType":"hpc6id.32xlarge","NetworkInterfaces":[` +
		`{"DeleteOnTermination":true,"DeviceIndex":0,"Groups":["sg-1","sg-2"],"InterfaceType":"efa","NetworkCardIndex":0},` +
		`{"DeleteOnTermination":true,"DeviceIndex":0,"Groups":["sg-1","sg-2"],"InterfaceType":"efa-only","NetworkCardIndex":1}]}`
	if diff := cmp.Diff(want, strings.Join(strings.Fields(stdout), "")); diff != "" {
		t.Error(diff)
	}
}

func TestWithAClass(t *testing.T) {
	stdout, stderr, err := run("", "--instance-type p5.48xlarge --class training -f "+examples+"training.yaml -f "+examples+"dra.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var data ec2types.RequestLaunchTemplateData
	if err := json.Unmarshal([]byte(stdout), &data); err != nil {
		t.Fatal(err)
	}
	if len(data.NetworkInterfaces) != 32 || *data.BlockDeviceMappings[0].Ebs.VolumeSize != 500 || len(data.TagSpecifications) != 3 || data.ImageId != nil {
		t.Errorf("want 32 interfaces, 500 GiB, tags on three resources and no image in:\n%s", stdout)
	}
	userData, _ := base64.StdEncoding.DecodeString(*data.UserData)
	// Nothing would lift Weft's taint from a node that it does not manage, and a node group names the cluster itself.
	for text, want := range map[string]bool{"lustre-client": true, "maxPods: 100": true, "weft.sh/": false, "cluster:": false} {
		if bytes.Contains(userData, []byte(text)) != want {
			t.Errorf("%q is present: %t, want %t, in:\n%s", text, !want, want, userData)
		}
	}
	for _, want := range []string{"--security-group-ids", "amiSelectorTerms", "capacityReservationSelectorTerms"} {
		if !strings.Contains(stderr, want) {
			t.Errorf("no note mentions %s in:\n%s", want, stderr)
		}
	}
}

func TestIDsNeedNoLookup(t *testing.T) {
	stdout, stderr, err := run(`{"apiVersion": "weft.sh/v1beta1", "kind": "EFANodeClass", "metadata": {"name": "a"}, "spec": {
		"instanceProfile": "node", "subnetSelectorTerms": [{"id": "subnet-1"}], "securityGroupSelectorTerms": [{"id": "sg-1"}],
		"amiSelectorTerms": [{"id": "ami-1"}], "placementGroup": {"name": "close"}}}`, "--instance-type c5n.metal --ipv6 -f -")
	if err != nil || stderr != "" {
		t.Fatal(err, stderr)
	}
	for _, want := range []string{`"sg-1"`, `"ImageId": "ami-1"`, `"GroupName": "close"`, `"PrimaryIpv6": true`} {
		if !strings.Contains(stdout, want) {
			t.Errorf("%s is missing from:\n%s", want, stdout)
		}
	}
}

func TestBadInput(t *testing.T) {
	const p5 = "--instance-type p5.48xlarge "
	for args, want := range map[string]string{
		"":                              "--instance-type is required",
		"--instance-type c5n.4xlarge":   "c5n.4xlarge has no EFA; the nearest with EFA are c5n.9xlarge",
		"--instance-type p5.48xl":       "not a known instance type with EFA; the nearest with EFA are p5.48xlarge",
		p5 + "--security-group-ids efa": `has "efa"`,
		p5 + "--class a":                "needs -f",
		p5 + "-f missing.yaml":          "missing.yaml",
		p5 + "-f " + examples + "dra.yaml -f " + examples + "default.yaml": "choose a class with --class",
		"--instance-type c5n.metal -f " + examples + "interfaces.yaml":     "class interfaces cannot launch c5n.metal: network.interfaces uses card 1",
	} {
		if stdout, _, err := run("", args); err == nil || stdout != "" || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v and the output %q, want only an error with %q", args, err, stdout, want)
		}
	}
}
