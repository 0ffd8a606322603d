package awssim_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/weft-efa/weft/internal/sandbox/awssim"
	"github.com/weft-efa/weft/internal/sandbox/scenario"
)

func TestErrorFaults(t *testing.T) {
	a := newAccount(t, "faults: [{action: CreateFleet, error: RequestLimitExceeded, after: 1, times: 2}]")
	template := a.template()
	var codes []string
	for range 4 {
		codes = append(codes, code(a.ec2.CreateFleet(t.Context(), a.request(template, p5, 1, zoneA))))
	}
	equal(t, "codes", codes, []string{"", "RequestLimitExceeded", "RequestLimitExceeded", ""})
	equal(t, "instances", len(a.Instances()), 2)
}

func TestMisspeltActionIsRefused(t *testing.T) {
	_, err := awssim.New(awssim.Config{Scenario: scenario.Scenario{Faults: []scenario.Fault{{Action: "CreateFleets", DropReply: true}}}})
	if err == nil || !strings.Contains(err.Error(), "faults[0].action") {
		t.Errorf("got %v, want an error that names the key", err)
	}
}

func TestDroppedReplyTakesEffect(t *testing.T) {
	a := newAccount(t, "faults: [{action: CreateFleet, dropReply: true, times: 1}]")
	in := a.request(a.template(), p5, 1, zoneA)
	in.ClientToken = new("token")
	equal(t, "first try", code(a.ec2.CreateFleet(t.Context(), in)), "no reply")
	bought := []string{a.Instances()[0].ID}
	equal(t, "retry", a.fleet(in), bought)
	calls := a.Calls()
	equal(t, "bought by each call", [][]string{calls[len(calls)-2].Launched, calls[len(calls)-1].Launched}, [][]string{bought, nil})
}

func TestHeldReply(t *testing.T) {
	a := newAccount(t, "faults: [{action: CreateFleet, holdReply: true}]")
	in, done := a.request(a.template(), p5, 1, zoneA), make(chan string, 1)
	go func() { done <- code(a.ec2.CreateFleet(t.Context(), in)) }()
	a.await("the call takes effect", firstIs(awssim.StateRunning))
	must(a.ec2.DescribeInstances(t.Context(), &ec2.DescribeInstancesInput{}))(t)
	equal(t, "replies before the release", len(done), 0)
	a.ReleaseReplies()
	equal(t, "code", <-done, "")
}

func TestNodeFaults(t *testing.T) {
	a := newAccount(t, "faults: [{node: never-joins, times: 1}, {node: missing-efa, after: 1, times: 1}]")
	a.launch(4)
	var faults []string
	for _, i := range a.Instances() {
		faults = append(faults, i.Fault)
	}
	equal(t, "faults", faults, []string{"never-joins", "", "missing-efa", ""})
}

func TestThrottle(t *testing.T) {
	a := newAccount(t, "throttle: true")
	passed := 0
	for range 10 {
		if code(a.ec2.DescribeInstanceTopology(t.Context(), &ec2.DescribeInstanceTopologyInput{})) != "RequestLimitExceeded" {
			passed++
		}
	}
	if passed == 0 || passed == 10 {
		t.Errorf("%d of 10 calls passed a bucket of 1", passed)
	}
	a.launch(900)
	equal(t, "beyond the instance bucket", a.fleet(a.request(a.template(), p5, 900, zoneA), "RequestLimitExceeded"), nil)
}

func TestReadLag(t *testing.T) {
	a := newAccount(t, "readLagSeconds: 3600")
	ids := a.launch(1)
	equal(t, "by ID", code(a.ec2.DescribeInstances(t.Context(), &ec2.DescribeInstancesInput{InstanceIds: ids})), "InvalidInstanceID.NotFound")
	equal(t, "listed", len(must(a.ec2.DescribeInstances(t.Context(), &ec2.DescribeInstancesInput{}))(t).Reservations), 0)
	equal(t, "templates", len(must(a.ec2.DescribeLaunchTemplates(t.Context(), &ec2.DescribeLaunchTemplatesInput{}))(t).LaunchTemplates), 0)
	equal(t, "terminate", code(0, a.terminate(ids...)), "InvalidInstanceID.NotFound")
	a.set("")
	check(t, a.terminate(ids...))
}

func TestCallLog(t *testing.T) {
	var log bytes.Buffer
	a := newAccount(t, "", func(cfg *awssim.Config) { cfg.CallLog = &log })
	equal(t, "code", code(a.ec2.DescribeVolumes(t.Context(), &ec2.DescribeVolumesInput{VolumeIds: []string{"vol-1"}})), "InvalidAction")
	lines := bytes.Split(bytes.TrimSpace(log.Bytes()), []byte("\n"))
	equal(t, "lines", len(lines), len(a.Calls()))
	var last awssim.Call
	check(t, json.Unmarshal(lines[len(lines)-1], &last))
	equal(t, "call", []string{last.Action, last.Params["VolumeId.1"], last.Error}, []string{"DescribeVolumes", "vol-1", "InvalidAction"})
	equal(t, "has a time", last.Time.IsZero(), false)
}
