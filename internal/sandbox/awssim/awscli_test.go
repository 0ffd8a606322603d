//go:build conformance

package awssim_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// TestAWSCLI checks the wire protocols against a client that shares no code with the Go SDK.
func TestAWSCLI(t *testing.T) {
	a := newAccount(t, "quotas: {vcpus: 768}")
	aws := func(args ...string) []string {
		t.Helper()
		// Version 1 of the CLI ignores AWS_ENDPOINT_URL for SQS and calls the real service, unless it gets the flag.
		cmd := exec.CommandContext(t.Context(), "aws", append(args, "--endpoint-url", a.url, "--output", "text")...)
		cmd.Env = []string{
			"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "AWS_EC2_METADATA_DISABLED=true", "AWS_ENDPOINT_URL=" + a.url,
			"AWS_ACCESS_KEY_ID=admin", "AWS_SECRET_ACCESS_KEY=secret", "AWS_DEFAULT_REGION=us-east-1",
		}
		var stderr strings.Builder
		cmd.Stderr = &stderr
		out, err := cmd.Output()
		if err != nil {
			t.Fatalf("aws %s: %v\n%s", strings.Join(args, " "), err, &stderr)
		}
		return strings.Fields(string(out))
	}
	image := aws("ssm", "get-parameter", "--name", imagePath, "--query", "Parameter.Value")[0]
	aws("ec2", "create-launch-template", "--launch-template-name", "cli", "--launch-template-data", fmt.Sprintf(`{
		"ImageId": %q, "NetworkInterfaces": [
			{"NetworkCardIndex": 0, "DeviceIndex": 0, "InterfaceType": "efa", "Groups": [%[2]q]},
			{"NetworkCardIndex": 1, "DeviceIndex": 0, "InterfaceType": "efa-only", "Groups": [%[2]q]}]}`, image, a.group))
	equal(t, "groups in the template", aws("ec2", "describe-launch-template-versions", "--launch-template-name", "cli",
		"--query", "LaunchTemplateVersions[].LaunchTemplateData.NetworkInterfaces[].Groups[]"), []string{a.group, a.group})

	ids := aws("ec2", "create-fleet", "--type", "instant", "--query", "Instances[].InstanceIds[]",
		"--target-capacity-specification", "TotalTargetCapacity=2,DefaultTargetCapacityType=on-demand",
		"--launch-template-configs", fmt.Sprintf(`[{"LaunchTemplateSpecification": {"LaunchTemplateName": "cli", "Version": "1"},
			"Overrides": [{"InstanceType": %q, "SubnetId": %q}]}]`, p5, a.subnets[zoneA]))
	if len(ids) != 2 {
		t.Fatalf("launched %v, want 2 instances", ids)
	}
	equal(t, "instance", aws("ec2", "describe-instances", "--instance-ids", ids[0],
		"--query", "Reservations[].Instances[].[InstanceType, State.Name, NetworkInterfaces[].InterfaceType]"),
		[]string{p5, "running", "efa", "efa-only"})
	equal(t, "terminated", aws("ec2", "terminate-instances", "--instance-ids", ids[0], "--query", "TerminatingInstances[].InstanceId"), ids[:1])

	url := aws("sqs", "get-queue-url", "--queue-name", "sandbox")[0]
	equal(t, "event", strings.Contains(strings.Join(aws("sqs", "receive-message", "--queue-url", url), " "), ids[0]), true)
	equal(t, "cluster", aws("eks", "describe-cluster", "--name", "sandbox", "--query", "cluster.status"), []string{"ACTIVE"})
	equal(t, "profiles", aws("iam", "list-instance-profiles", "--query", "InstanceProfiles[].InstanceProfileName"), []string{"sandbox-node"})
	equal(t, "account", aws("sts", "get-caller-identity", "--query", "Account"), []string{"111122223333"})
	equal(t, "quota", aws("service-quotas", "get-service-quota", "--service-code", "ec2", "--quota-code", "L-417A185B",
		"--query", "Quota.Value == `768`"), []string{"True"})
}
