package chaos

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weft-efa/weft/internal/sandbox/checkout"
)

// mutant is Weft with one safeguard taken out.
type mutant struct {
	name  string
	edits []edit
	// needs is text in the name of a step without which the safeguard is not called on.
	needs  string
	breaks rule
}

type edit struct{ file, old, new string }

var mutants = []mutant{
	{name: "client token", needs: "dropReply", breaks: ruleOnce, edits: []edit{
		{"internal/providers/fleet/request.go", "aws.String(string(launch.UID))", "nil"},
		{"internal/controllers/launch/idempotency.go", "if !i.Ending() &&", "if false &&"},
	}},
	{name: "rollback", needs: "strand", breaks: ruleWhole, edits: []edit{
		{"internal/scheduling/planner/gang.go", "g.rollBack(failed)\n", "\n"},
	}},
	{name: "instance sweep", needs: forceClaim.name, breaks: ruleNoLeaks, edits: []edit{
		{"internal/controllers/garbagecollection/unclaimed.go", "if claimed[id] != nil {", "if claimed[id] != nil || true {"},
	}},
	{name: "adoption", needs: loseObjects, breaks: ruleStays, edits: []edit{
		{"internal/controllers/garbagecollection/unclaimed.go", "node != nil {", "node != nil {\n\t\treturn c.Providers.Instances.Terminate(ctx, u.Instance.ID)"},
	}},
	{name: "placement group sweep", needs: "submit", breaks: ruleNoLeaks, edits: []edit{
		{"internal/controllers/garbagecollection/resources.go", "if used[name] {", "if true {"},
	}},
	{name: "pause", needs: neverStart, breaks: ruleWaste, edits: []edit{
		{"internal/scheduling/workloads/fruitless.go", "case f.Nodes > most:", "case false:"},
	}},
	{name: "start timeout", needs: neverStart, breaks: ruleClock, edits: []edit{
		{"internal/scheduling/backoff/timeouts.go", "pool.Timeouts.Start.Or(sum(bind, bind, bind))", "v1beta1.Forever"},
	}},
}

// apply returns the file's path and its edited text.
func (e edit) apply(t *testing.T) (path, text string) {
	t.Helper()
	root, err := checkout.Find()
	if err != nil {
		t.Fatal(err)
	}
	path = filepath.Join(string(root), e.file)
	source, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if n := strings.Count(string(source), e.old); n != 1 {
		t.Fatalf("%s holds %q %d times, want once; bring the mutant up to date", e.file, e.old, n)
	}
	return path, strings.Replace(string(source), e.old, e.new, 1)
}

func TestMutantsStillApply(t *testing.T) {
	for _, m := range mutants {
		for _, e := range m.edits {
			e.apply(t)
		}
		if len(m.seeds()) < triesPerMutant {
			t.Errorf("too few schedules have a step with %q, which the %s mutant needs", m.needs, m.name)
		}
	}
}

// triesPerMutant allows for a fault that happens to strike nothing.
const triesPerMutant = 6

func (m mutant) seeds() (found []uint64) {
	for seed := uint64(1); seed <= 200 && len(found) < triesPerMutant; seed++ {
		for _, s := range schedule(seed) {
			if strings.Contains(s.name, m.needs) {
				found = append(found, seed)
				break
			}
		}
	}
	return found
}
