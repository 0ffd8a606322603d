package metrics

import (
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
)

// Gauge names one of the gauges.
type Gauge int

// The gauges.
const (
	PodsWaiting Gauge = iota
	Gangs
	GangsSplit
	GangWaitingSince
	Nodes
	EFAs
	NodesMissingEFAs
	HourlyCost
	IdleHourlyCost
	PoolLimit
	PoolUsage
)

// maxLabels is the most labels that a gauge has.
const maxLabels = 3

// Reading is the value of every series at one moment.
type Reading map[series]float64

type series struct {
	gauge  Gauge
	labels [maxLabels]string
}

// Add adds to one series, which it starts if need be.
func (r Reading) Add(gauge Gauge, value float64, labels ...string) {
	key := series{gauge: gauge}
	copy(key.labels[:], labels)
	r[key] += value
}

// Gauges serves the latest reading. Replacing it whole means that a scrape never sees half a round, and that a series
// goes when what it measured does.
type Gauges struct {
	descriptions map[Gauge]description
	latest       atomic.Pointer[Reading]
}

type description struct {
	*prometheus.Desc
	labels int
}

func newGauges() *Gauges {
	describe := func(name, help string, labels ...string) description {
		return description{prometheus.NewDesc(name, help, labels, nil), len(labels)}
	}
	return &Gauges{descriptions: map[Gauge]description{
		PodsWaiting:      describe("weft_pods_waiting", "Pods that wait for one of Weft's nodes, by reason.", "reason"),
		Gangs:            describe("weft_gangs", "Gangs that are Waiting, Starting, Running or Degraded.", "state"),
		GangsSplit:       describe("weft_gangs_split", "Gangs whose members run in more than one zone."),
		GangWaitingSince: describe("weft_gang_waiting_since_timestamp_seconds", "When the oldest waiting pod of any gang was created, or 0."),
		Nodes:            describe("weft_nodes", "Nodes that are Booting, Ready, Idle, Unhealthy or Leaving.", "pool", "instance_type", "state"),
		EFAs:             describe("weft_efas", "EFA interfaces attached to Weft's instances.", "pool", "instance_type"),
		NodesMissingEFAs: describe("weft_nodes_missing_efas", "Nodes that are Ready and show fewer EFAs than are attached.", "pool"),
		HourlyCost:       describe("weft_hourly_cost_dollars", "What a pool's instances cost an hour.", "pool"),
		IdleHourlyCost:   describe("weft_idle_hourly_cost_dollars", "The part of that which goes on nodes that do no work and are promised to none.", "pool"),
		PoolLimit:        describe("weft_pool_limit", "A pool's limit on nodes, hourlyCost or a resource.", "pool", "resource"),
		PoolUsage:        describe("weft_pool_usage", "What a pool uses of each thing that it has a limit on.", "pool", "resource"),
	}}
}

// Set replaces the reading.
func (g *Gauges) Set(reading Reading) { g.latest.Store(&reading) }

// Describe implements prometheus.Collector.
func (g *Gauges) Describe(out chan<- *prometheus.Desc) {
	for _, d := range g.descriptions {
		out <- d.Desc
	}
}

// Collect implements prometheus.Collector. A replica that is not the leader has no reading, so sums count nothing twice.
func (g *Gauges) Collect(out chan<- prometheus.Metric) {
	reading := g.latest.Load()
	if reading == nil {
		return
	}
	for key, value := range *reading {
		d := g.descriptions[key.gauge]
		out <- prometheus.MustNewConstMetric(d.Desc, prometheus.GaugeValue, value, key.labels[:d.labels]...)
	}
}
