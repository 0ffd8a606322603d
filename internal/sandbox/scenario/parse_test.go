package scenario

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestUnsetKeysKeepTheirDefaults(t *testing.T) {
	got, err := Parse(nil)
	if diff := cmp.Diff(Default(), got); err != nil || diff != "" {
		t.Errorf("empty file: %v %s", err, diff)
	}
	path := filepath.Join(t.TempDir(), "scenario.json")
	if err := os.WriteFile(path, []byte(`{"bootSeconds": 0, "throttle": false}`), 0o600); err != nil {
		t.Fatal(err)
	}
	want := Default()
	want.BootSeconds, want.Throttle = 0, false
	got, err = Load(path)
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v %s", err, diff)
	}
}

func TestDocumentedExamplesParseAndSurviveJSON(t *testing.T) {
	page, err := os.ReadFile("../../../docs/sandbox.md")
	examples := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllSubmatch(page, -1)
	if err != nil || len(examples) == 0 {
		t.Fatalf("found no examples: %v", err)
	}
	for _, example := range examples {
		s, err := Parse(example[1])
		if err != nil {
			t.Fatal(err)
		}
		encoded, err := json.Marshal(s)
		if err != nil {
			t.Fatal(err)
		}
		again, err := Parse(encoded)
		if diff := cmp.Diff(s, again); err != nil || diff != "" {
			t.Errorf("%v %s", err, diff)
		}
	}
}

func TestErrorsNameTheKey(t *testing.T) {
	const p5 = "instanceType: p5.48xlarge"
	for text, want := range map[string]string{
		"bootseconds: 1":                 "bootseconds",
		"bootSeconds: soon":              "bootSeconds",
		"metalBootFactor: 0.5":           "metalBootFactor",
		"addons: [gpu-operator, cilium]": "addons[1]",
		"{addons: [gpu-operator], gpuOperator: {release: A_B}}": "gpuOperator.release",
		"readLagSeconds: -1":                               "readLagSeconds",
		"throttle: true\nthrottle: false":                  "throttle",
		"quotas: {vcpus: -1}":                              "quotas.vcpus",
		"capacity: [{" + p5 + ", cnt: 1}]":                 "capacity[0].cnt",
		"capacity: [{instanceType: p9.huge}]":              "capacity[0].instanceType",
		"capacity: [{" + p5 + ", zone: eu-west-1a}]":       "capacity[0].zone",
		"reservations: [{" + p5 + ", count: 1}]":           "reservations[0].zone",
		"reservations: [{kind: block}]":                    "reservations[0].kind",
		"reservations: [{endsIn: 3 hours}]":                "endsIn",
		"reservations: [{startsIn: 2h, endsIn: 1h}]":       "reservations[0].endsIn",
		"faults: [{action: CreateFleet}]":                  "faults[0].action",
		"faults: [{node: never-joins}, {node: explodes}]":  "faults[1].node",
		"faults: [{action: '*', error: E, inReply: true}]": "faults[0].inReply",
		"instanceTypes: [{name: p9.huge}]":                 "instanceTypes[0].slotsPerCard",
	} {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error about %s", text, err, want)
		}
	}
}
