package smoketest

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/weft-efa/weft/internal/demand"
	"github.com/weft-efa/weft/internal/demand/workload"
	"github.com/weft-efa/weft/internal/node/model"
	"github.com/weft-efa/weft/internal/scheduling/planner"
	"github.com/weft-efa/weft/internal/scheduling/snapshot"
	"github.com/weft-efa/weft/pkg/apis/v1beta1"
)

// choose plans the job as the controller would, with the test's pool alone.
func (t *test) choose(ctx context.Context) error {
	view, notes, err := t.PricedView(ctx)
	if err != nil {
		return err
	}
	for _, note := range notes {
		t.say("note: %s", note)
	}
	if t.types, err = t.Types(ctx); err != nil {
		return err
	}
	if class := view.Cluster.Classes[t.flags.class]; class != nil && class.Spec.EFADriver == v1beta1.EFADriverDRA {
		return fmt.Errorf("class %s gives EFAs through DRA, and the test requests %s; name another with --class", class.Name, v1beta1.ResourceEFA)
	}
	cluster := *view.Cluster
	cluster.Pools = map[string]*v1beta1.EFANodePool{t.name: t.pool(t.flags.instanceType)}

	job := t.job(1)
	job.TypeMeta = metav1.TypeMeta{APIVersion: "batch/v1", Kind: "Job"}
	encoded, err := json.Marshal(job)
	if err != nil {
		return err
	}
	submitted, err := workload.Decode(func(into any) error { return json.Unmarshal(encoded, into) })
	if err != nil {
		return err
	}
	plan := planner.Make(&planner.Snapshot{
		Demand: demand.Build(demand.Input{Submitted: []*workload.Workload{submitted}}),
		Pools: snapshot.Pools(&cluster, model.Input{
			Types: t.types, Region: t.Settings.Region, MemoryOverhead: t.Settings.MemoryOverhead, IPv6: t.Account.EKS.IPv6, Now: time.Now(),
		}),
		Daemons: view.Daemons, RequirePlugins: true, Exclusions: view.Exclusions, Now: time.Now(),
	})
	if len(plan.Unplaced) > 0 {
		return fmt.Errorf("the test's job could get no nodes: %s", plan.Unplaced[0].Reason.Message)
	}
	if t.launch = &plan.Launches[0]; t.launch.Offering.Price == 0 {
		return fmt.Errorf("the price of %s is not known; name another type with --instance-type", t.launch.Model.Type.Name)
	}
	if launched := t.launch.Model.Type; launched.Arch != "amd64" && t.flags.image == defaultImage {
		return fmt.Errorf("%s is %s, and the default image is for amd64; name another with --image", launched.Name, launched.Arch)
	}
	return nil
}
