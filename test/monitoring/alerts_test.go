//go:build conformance

package monitoring_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const (
	rulesTemplate = "prometheusrule.yaml"
	rulesEnabled  = "metrics.prometheusRule.enabled=true,metrics.prometheusRule.runbookURL=docs,"
)

type alert struct {
	Alert, Expr string
	Annotations map[string]string
}

func alerts(t *testing.T, values string) []alert {
	t.Helper()
	type rule struct {
		Spec struct{ Groups []struct{ Rules []alert } }
	}
	return render[rule](t, rulesTemplate, rulesEnabled+values).Spec.Groups[0].Rules
}

func TestAlertsFireWhenTheyShould(t *testing.T) {
	cases, err := os.ReadFile("testdata/alerts.yaml")
	must(t, err)
	dir := t.TempDir()
	rules := writeFile(t, dir, "rules.yaml", render[struct{ Spec json.RawMessage }](t, rulesTemplate, rulesEnabled).Spec)
	run(t, tool(t, "promtool"), "check", "rules", rules)
	run(t, tool(t, "promtool"), "test", "rules", writeFile(t, dir, "alerts.yaml", cases))

	for _, a := range alerts(t, "") {
		if !strings.Contains(string(cases), "alertname: "+a.Alert) {
			t.Errorf("%s has no case in testdata/alerts.yaml", a.Alert)
		}
	}
}

func TestEachAlertLinksToItsTroubleshootingEntry(t *testing.T) {
	page, err := os.ReadFile(filepath.Join(root, "docs", "troubleshooting.md"))
	must(t, err)
	for _, a := range alerts(t, "") {
		_, anchor, _ := strings.Cut(a.Annotations["runbook_url"], "#")
		if !strings.Contains(strings.ToLower(string(page)), "\n### "+anchor+"\n") {
			t.Errorf("%s links to #%s, which is no heading of the page", a.Alert, anchor)
		}
	}
}

func TestAnAlertCanBeDisabledByItsName(t *testing.T) {
	all, fewer := alerts(t, ""), alerts(t, "metrics.prometheusRule.disabled={WeftIdleSpend}")
	if len(fewer) != len(all)-1 || slices.ContainsFunc(fewer, func(a alert) bool { return a.Alert == "WeftIdleSpend" }) {
		t.Errorf("left: %v", fewer)
	}
	misspelt := templateArgs(rulesTemplate, rulesEnabled+"metrics.prometheusRule.disabled={WeftIdle}")
	if output, err := exec.Command(tool(t, "helm"), misspelt...).CombinedOutput(); err == nil || !strings.Contains(string(output), "names WeftIdle,") {
		t.Errorf("a misspelt name gave %v: %s", err, output)
	}
}
