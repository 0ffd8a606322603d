// Package operator wires Weft's controllers together, and runs them.
package operator

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"runtime/debug"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/weft-efa/weft/internal/cache"
	"github.com/weft-efa/weft/internal/cache/owners"
	"github.com/weft-efa/weft/internal/cache/requests"
	"github.com/weft-efa/weft/internal/controllers/competition"
	"github.com/weft-efa/weft/internal/controllers/garbagecollection"
	"github.com/weft-efa/weft/internal/controllers/instancehealth"
	"github.com/weft-efa/weft/internal/controllers/interruption"
	"github.com/weft-efa/weft/internal/controllers/launch"
	"github.com/weft-efa/weft/internal/controllers/nodeclaim"
	"github.com/weft-efa/weft/internal/controllers/nodeclass"
	"github.com/weft-efa/weft/internal/controllers/nodepool"
	"github.com/weft-efa/weft/internal/controllers/observer"
	"github.com/weft-efa/weft/internal/controllers/provisioner"
	"github.com/weft-efa/weft/internal/controllers/provisioner/costs"
	"github.com/weft-efa/weft/internal/controllers/provisioner/records"
	"github.com/weft-efa/weft/internal/controllers/toleration"
	"github.com/weft-efa/weft/internal/metrics"
	"github.com/weft-efa/weft/internal/node/model"
	"github.com/weft-efa/weft/internal/providers"
	"github.com/weft-efa/weft/internal/providers/awsapi"
	"github.com/weft-efa/weft/internal/providers/queue"
	"github.com/weft-efa/weft/internal/scheduling/backoff"
	"github.com/weft-efa/weft/internal/scheduling/consolidation"
	"github.com/weft-efa/weft/internal/scheduling/disruption"
	"github.com/weft-efa/weft/internal/scheduling/preemption"
	"github.com/weft-efa/weft/internal/scheduling/workloads"
	"github.com/weft-efa/weft/internal/util/kube"
	"github.com/weft-efa/weft/internal/util/version"
)

// gcPercent is below Go's 100 because the heap is mostly a cache that hardly changes, and would be paid for twice.
const gcPercent = 40

// Run runs the controller until the context ends or it loses its lease. It logs in JSON.
func Run(ctx context.Context, restConfig *rest.Config, settings *Settings, logs io.Writer) error {
	level, err := settings.level()
	if err != nil {
		return err
	}
	logger := logr.FromSlogHandler(slog.NewJSONHandler(logs, &slog.HandlerOptions{Level: level}))
	ctrl.SetLogger(logger)
	klog.SetLogger(logger)
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}

	clients, err := awsapi.New(ctx, awsapi.Options{Region: settings.Region, Registerer: ctrlmetrics.Registry, ReadOnly: settings.ObserveOnly})
	if err != nil {
		return err
	}
	mgr, err := newManager(restConfig, settings)
	if err != nil {
		return err
	}
	if err := cache.Index(ctx, mgr.GetFieldIndexer()); err != nil {
		return fmt.Errorf("watching the cluster (are Weft's CRDs installed?): %w", err)
	}
	if err := register(ctx, mgr, clients, settings); err != nil {
		return err
	}
	logger.Info("starting", "version", version.String(), "cluster", settings.ClusterName, "region", clients.Region)
	return mgr.Start(ctx)
}

type controller interface {
	Register(mgr ctrl.Manager) error
}

func register(ctx context.Context, mgr ctrl.Manager, clients *awsapi.Clients, settings *Settings) error {
	local, err := localCluster(ctx, mgr)
	if err != nil {
		return err
	}
	aws := providers.New(clients, providers.Options{
		ClusterName: settings.ClusterName, ClusterEndpoint: settings.ClusterEndpoint, Local: local,
		IsolatedVPC: settings.IsolatedVPC, Registerer: ctrlmetrics.Registry,
	})
	if err := mgr.Add(aws.InstanceTypes); err != nil {
		return err
	}
	apis, err := cache.Discover(mgr.GetRESTMapper())
	if err != nil {
		return fmt.Errorf("discovering the cluster's APIs: %w", err)
	}
	trigger := &provisioner.Trigger{}
	podOwners, err := owners.New(mgr, trigger.Soon)
	if err != nil {
		return err
	}
	provisioningRequests, err := requests.New(mgr, trigger.Soon)
	if err != nil {
		return err
	}
	publisher, recorder, err := newEvents(ctx, mgr)
	if err != nil {
		return err
	}

	now, meters := clock.RealClock{}, metrics.New(ctrlmetrics.Registry)
	refusals := &garbagecollection.Refusals{Clock: now}
	client, reader := refusals.Watch(mgr.GetClient()), mgr.GetAPIReader()
	waits := backoff.Policy{RetryAfter: settings.RetryAfter}
	nodeModel := model.Input{Region: clients.Region, MemoryOverhead: settings.MemoryOverhead}
	store := &records.Store{Client: client, Changed: trigger.Soon}
	keep := workloads.Policy{Backoff: waits, KeepFor: settings.WorkloadKeepFor, KeepMost: settings.WorkloadKeepMost}
	snapshots := &cache.Snapshotter{
		Client: kube.Cached{Reader: client, Informers: mgr.GetCache()}, APIs: apis, Owners: podOwners, Types: aws.InstanceTypes.List, EKS: aws.Cluster.Get,
		Region: clients.Region, MemoryOverhead: settings.MemoryOverhead, Backoff: waits, RepairAfter: settings.RepairAfter,
	}
	pools := &nodepool.Controller{Client: client, Providers: aws, Events: publisher, Clock: now, Model: nodeModel, ObserveOnly: settings.ObserveOnly}
	controllers := []controller{
		store,
		pools,
		&nodeclass.Controller{
			Client: client, Providers: aws, Recorder: recorder, Clock: now, RefreshEvery: settings.ClassRefreshEvery, ObserveOnly: settings.ObserveOnly,
		},
		&competition.Controller{Client: client, Events: publisher, Metrics: meters},
	}
	if settings.ObserveOnly {
		if err := requireNoNodes(ctx, reader); err != nil {
			return err
		}
		// This runs once the lease is won, since its last holder may have launched in the meantime.
		if err := mgr.Add(manager.RunnableFunc(func(ctx context.Context) error { return requireNoNodes(ctx, reader) })); err != nil {
			return err
		}
		pools.CollectGroups = func(context.Context) error { return nil }
		return registerAll(mgr, append(controllers, &observer.Controller{
			Snapshots: snapshots, Records: store, Events: publisher, Metrics: meters, Clock: now, Keep: keep,
			Every: settings.RetryAfter / 6, PartlyStartedAfter: 4 * settings.RetryAfter,
		}))
	}

	launcher := &launch.Controller{Client: client, Providers: aws, Events: publisher, Metrics: meters, Backoff: waits, Clock: now}
	collector := &garbagecollection.Controller{
		Client: client, APIReader: reader, Providers: aws, Metrics: meters, Clock: now,
		Refusals: refusals, Events: publisher,
		Every: settings.SweepEvery, TemplateTTL: settings.LaunchTemplateKeepFor,
		Model: nodeModel, DoubtChanged: trigger.Now,
	}
	pools.CollectGroups = collector.CollectGroups
	costStore := &costs.Store{Clock: now, KeepMost: settings.CostKeepMost, RetryAfter: settings.RetryAfter, Loaded: trigger.Soon}
	aws.Instances.Lifetimes.OnEnd = trigger.Soon
	controllers = append(controllers,
		costStore,
		launcher,
		&provisioner.Controller{
			Client: client, APIReader: reader, Providers: aws, Launcher: launcher, Trigger: trigger, Events: publisher, Metrics: meters, Clock: now,
			Requests: provisioningRequests, Sweeper: collector, Costs: costStore, Snapshots: snapshots, Workloads: keep, Records: store,
			Disruption:    disruption.Policy{RepairAfter: settings.RepairAfter, MaintenanceLead: settings.MaintenanceLead},
			Batch:         provisioner.Batch{Idle: settings.BatchIdle, Max: settings.BatchMax},
			Consolidation: consolidation.Searcher{Every: settings.RetryAfter / 3},
			Preemption:    preemption.Searcher{Every: settings.RetryAfter / 3},
		},
		&nodeclaim.Controller{
			Client: client, APIReader: reader, APIs: apis, Instances: aws.Instances, Owners: podOwners, Events: publisher, Metrics: meters, Clock: now,
			Identity: aws.Identity, Records: store, RepairAfter: settings.RepairAfter,
		},
		collector,
		&instancehealth.Controller{Client: client, Instances: aws.Instances, Clock: now, Every: settings.SweepEvery},
	)
	if settings.InterruptionQueue != "" {
		controllers = append(controllers, &interruption.Controller{
			Client: client, APIReader: reader, Queue: queue.New(clients, settings.InterruptionQueue), Instances: aws.Instances,
			Identity: aws.Identity, Metrics: meters, Clock: now,
		})
	}
	if settings.PatchDaemonSets {
		controllers = append(controllers, &toleration.Controller{Client: mgr.GetClient(), Clock: now})
	}
	return registerAll(mgr, controllers)
}

func registerAll(mgr ctrl.Manager, controllers []controller) error {
	for _, c := range controllers {
		if err := c.Register(mgr); err != nil {
			return fmt.Errorf("setting up %T: %w", c, err)
		}
	}
	return nil
}
