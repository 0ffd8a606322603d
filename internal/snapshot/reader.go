package snapshot

import (
	"context"
	"fmt"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/weft-efa/weft/internal/alarm"
	"github.com/weft-efa/weft/internal/backoff"
	"github.com/weft-efa/weft/internal/bootstrap"
	"github.com/weft-efa/weft/internal/catalog"
	"github.com/weft-efa/weft/internal/demand"
	"github.com/weft-efa/weft/internal/nodemodel"
	"github.com/weft-efa/weft/internal/planner"
	"github.com/weft-efa/weft/internal/state"
)

// Reader makes views of a live cluster. It is not safe for concurrent use.
type Reader struct {
	Client client.Reader
	APIs   state.APIs
	Owners demand.Owners
	// Types and EKS are the account's instance types and the cluster's description.
	Types func(context.Context) ([]*catalog.InstanceType, error)
	EKS   func(context.Context) (bootstrap.Cluster, error)

	Region         string
	MemoryOverhead float64
	Backoff        backoff.Policy
	RepairAfter    time.Duration

	learned Learned
}

// Read makes a view as of the clock's moment, with room for the requests.
func (r *Reader) Read(ctx context.Context, clock *alarm.Alarm, requests ...demand.Request) (*View, error) {
	cluster, err := state.Read(ctx, r.Client, r.APIs)
	if err != nil {
		return nil, err
	}
	wanted := DemandInput(cluster, r.Owners)
	wanted.Requests = requests
	return Build(Input{
		Cluster: cluster, Demand: demand.Build(wanted),
		Owners: r.Owners, Pools: r.pools(ctx, cluster, clock), Backoff: r.Backoff, RepairAfter: r.RepairAfter, Clock: clock,
	}), nil
}

// pools gives no pool a menu while AWS cannot be read. Nodes that exist are still handed over and reclaimed.
func (r *Reader) pools(ctx context.Context, cluster *state.Cluster, clock *alarm.Alarm) []planner.Pool {
	if r.learned == nil {
		r.learned = Learned{}
	}
	r.learned.Observe(cluster)
	model := nodemodel.Input{Region: r.Region, MemoryOverhead: r.MemoryOverhead, Now: clock.Now()}
	eks, err := r.EKS(ctx)
	if err == nil {
		model.IPv6 = eks.IPv6
		model.Types, err = r.Types(ctx)
	}
	pools := Pools(cluster, model, r.learned)
	if err != nil {
		clock.In(5 * time.Second)
		for i := range pools {
			pools[i].Menu, pools[i].NotReady = nil, fmt.Sprintf("AWS cannot be read: %v", err)
		}
	}
	return pools
}
