// Package live connects commands to a cluster and its AWS account.
package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/weft-efa/weft/internal/alarm"
	"github.com/weft-efa/weft/internal/backoff"
	"github.com/weft-efa/weft/internal/kube"
	"github.com/weft-efa/weft/internal/operator"
	"github.com/weft-efa/weft/internal/owners"
	"github.com/weft-efa/weft/internal/providers"
	"github.com/weft-efa/weft/internal/providers/awsapi"
	"github.com/weft-efa/weft/internal/snapshot"
	"github.com/weft-efa/weft/internal/state"
)

// Target chooses a cluster, as kubectl's flags do. Each field may be empty.
type Target struct {
	Kubeconfig, Context, ClusterName string
}

// Config finds the cluster: in the kubeconfig, or else the one that this process runs in.
func (t Target) Config() (*rest.Config, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = t.Kubeconfig
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: t.Context}).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("there is no cluster to talk to: set KUBECONFIG, or give your kubeconfig a current context")
	}
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	// The API server's own fairness paces clients better than a fixed rate could.
	config.QPS = -1
	return config, nil
}

// View reads the cluster and the account as the controller would.
func (t Target) View(ctx context.Context) (*snapshot.View, error) {
	name := cmp.Or(t.ClusterName, os.Getenv("CLUSTER_NAME"))
	if name == "" {
		return nil, errors.New("give the EKS cluster's name with --cluster-name or CLUSTER_NAME")
	}
	config, err := t.Config()
	if err != nil {
		return nil, err
	}
	scheme, err := kube.Scheme()
	if err != nil {
		return nil, err
	}
	cluster, err := client.New(config, client.Options{Scheme: scheme})
	if err != nil {
		return nil, err
	}
	apis, err := state.Discover(cluster.RESTMapper())
	if err != nil {
		return nil, fmt.Errorf("cannot reach the cluster at %s: %w", config.Host, err)
	}
	workloads, err := owners.NewReader(ctx, config)
	if err != nil {
		return nil, err
	}
	clients, err := awsapi.New(ctx, awsapi.Options{})
	if err != nil {
		return nil, err
	}
	aws, defaults := providers.New(clients, providers.Options{ClusterName: name}), operator.Defaults()
	// The controller carries on without AWS, but a command should say that it cannot answer.
	if _, err := aws.Cluster.Get(ctx); err != nil {
		return nil, err
	}
	if _, err := aws.InstanceTypes.List(ctx); err != nil {
		return nil, err
	}
	reader := snapshot.Reader{
		Client: cluster, APIs: apis, Owners: workloads, Types: aws.InstanceTypes.List, EKS: aws.Cluster.Get, Region: clients.Region,
		Backoff: backoff.Policy{RetryAfter: defaults.RetryAfter}, RepairAfter: defaults.RepairAfter,
	}
	view, err := reader.Read(ctx, alarm.At(time.Now()))
	return view, cmp.Or(err, workloads.Err())
}
