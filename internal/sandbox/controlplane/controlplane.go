// Package controlplane runs a real Kubernetes control plane on loopback, tuned to start quickly and idle cheaply.
package controlplane

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"k8s.io/client-go/rest"

	"github.com/weft-efa/weft/internal/sandbox/checkout"
	"github.com/weft-efa/weft/internal/sandbox/process"
)

// ServiceCIDR is the range of the cluster's Service addresses.
const ServiceCIDR = "10.100.0.0/16"

// Options configure a control plane.
type Options struct {
	Root checkout.Root
	// Dir is an empty directory for data and credentials.
	Dir string
	// LogDir gets a log for each program.
	LogDir string
	// APIServerArgs are added to kube-apiserver's arguments.
	APIServerArgs []string
}

// ControlPlane is etcd and kube-apiserver and, after StartControllers, kube-scheduler and kube-controller-manager.
type ControlPlane struct {
	// Config connects as an administrator, with no client-side rate limit.
	Config *rest.Config

	options       Options
	apiServerArgs []string
	failed        chan error

	mu       sync.Mutex
	children map[string]*process.Process
}

// Start starts etcd and kube-apiserver, and waits until they are ready.
func Start(ctx context.Context, options Options) (*ControlPlane, error) {
	addresses, err := process.FreeAddresses(3)
	if err != nil {
		return nil, err
	}
	etcdURL, peerURL, apiAddress := "http://"+addresses[0], "http://"+addresses[1], addresses[2]
	c := &ControlPlane{options: options, failed: make(chan error, 1), children: map[string]*process.Process{}}
	if err := c.writeCredentials("https://" + apiAddress); err != nil {
		return nil, fmt.Errorf("writing the control plane's credentials: %w", err)
	}
	host, port, err := net.SplitHostPort(apiAddress)
	if err != nil {
		return nil, err
	}
	c.apiServerArgs = slices.Concat([]string{
		"--etcd-servers=" + etcdURL,
		"--bind-address=" + host, "--advertise-address=" + host, "--secure-port=" + port,
		"--endpoint-reconciler-type=none", // Endpoints may not be on loopback.
		"--tls-cert-file=" + c.path(certFile), "--tls-private-key-file=" + c.path(keyFile),
		"--token-auth-file=" + c.path(tokenFile), "--authorization-mode=RBAC",
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file=" + c.path(signingKeyFile),
		"--service-account-signing-key-file=" + c.path(signingKeyFile),
		"--service-cluster-ip-range=" + ServiceCIDR,
		"--allow-privileged", "--profiling=false",
		"--enable-priority-and-fairness=false", "--max-requests-inflight=2000", "--max-mutating-requests-inflight=2000",
	}, options.APIServerArgs)

	if err = c.startEtcd(ctx, etcdURL, peerURL); err == nil {
		err = c.startAPIServer(ctx)
	}
	if err != nil {
		c.Stop()
		return nil, err
	}
	return c, nil
}

func (c *ControlPlane) startEtcd(ctx context.Context, clientURL, peerURL string) error {
	etcd, err := c.start("etcd",
		"--data-dir="+c.path("etcd"), "--unsafe-no-fsync", "--quota-backend-bytes=8589934592",
		"--listen-client-urls="+clientURL, "--advertise-client-urls="+clientURL,
		"--listen-peer-urls="+peerURL, "--initial-advertise-peer-urls="+peerURL, "--initial-cluster=default="+peerURL,
		"--logger=zap", "--log-level=error")
	if err != nil {
		return err
	}
	return etcd.Await(ctx, process.Answers(http.DefaultClient, clientURL+"/health"))
}

func (c *ControlPlane) startAPIServer(ctx context.Context) error {
	client, err := rest.HTTPClientFor(c.Config)
	if err != nil {
		return err
	}
	server, err := c.start("kube-apiserver", c.apiServerArgs...)
	if err != nil {
		return err
	}
	return server.Await(ctx, process.Answers(client, c.Config.Host+"/readyz"))
}

// StartControllers starts kube-scheduler and kube-controller-manager. Install CRDs first: the garbage collector
// looks for new kinds only twice a minute.
func (c *ControlPlane) StartControllers() error {
	kubeconfig := c.path("kubeconfig")
	if err := c.WriteKubeconfig(kubeconfig, c.Config.BearerToken, "default"); err != nil {
		return err
	}
	common := []string{
		"--kubeconfig=" + kubeconfig, "--secure-port=0", "--leader-elect=false",
		"--kube-api-qps=2000", "--kube-api-burst=4000",
	}
	if _, err := c.start("kube-scheduler", common...); err != nil {
		return err
	}
	controllers := []string{
		"clusterrole-aggregation", "cronjob", "daemonset", "deployment", "disruption", "ephemeral-volume",
		"garbage-collector", "job", "namespace", "node-lifecycle", "persistentvolume-binder",
		"persistentvolume-protection", "persistentvolumeclaim-protection", "pod-garbage-collector", "replicaset",
		"resourceclaim", "resourcequota", "serviceaccount", "statefulset", "taint-eviction", "ttl-after-finished",
	}
	_, err := c.start("kube-controller-manager", append(common,
		"--controllers="+strings.Join(controllers, "-controller,")+"-controller",
		// Simulated nodes send no heartbeats. One that fails says so in its Ready condition.
		"--node-monitor-grace-period=8760h", "--node-eviction-rate=100",
	)...)
	return err
}

// RestartAPIServer kills kube-apiserver, starts it again on the same port and waits until it is ready.
func (c *ControlPlane) RestartAPIServer(ctx context.Context) error {
	c.kill("kube-apiserver")
	return c.startAPIServer(ctx)
}

// Failed receives an error if a program ends by itself.
func (c *ControlPlane) Failed() <-chan error { return c.failed }

// Stop kills every program and deletes etcd's data, which nothing reads again.
func (c *ControlPlane) Stop() {
	for _, name := range []string{"kube-controller-manager", "kube-scheduler", "kube-apiserver", "etcd"} {
		c.kill(name)
	}
	_ = os.RemoveAll(c.path("etcd"))
}

func (c *ControlPlane) start(name string, args ...string) (*process.Process, error) {
	path, err := c.options.Root.Program(name)
	if err != nil {
		return nil, err
	}
	child, err := process.Start(process.Spec{
		Path: path, Args: args, Log: filepath.Join(c.options.LogDir, name+".log"),
		// Fewer collections leave more of a small machine to the program under test.
		Env: []string{"GOGC=200", "ETCD_UNSUPPORTED_ARCH=arm64"},
	})
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.children[name] = child
	go c.watch(name, child)
	return child, nil
}

func (c *ControlPlane) watch(name string, child *process.Process) {
	<-child.Done()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.children[name] == child {
		select {
		case c.failed <- child.Err():
		default:
		}
	}
}

func (c *ControlPlane) kill(name string) {
	c.mu.Lock()
	child := c.children[name]
	delete(c.children, name)
	c.mu.Unlock()
	if child != nil {
		child.Kill()
	}
}

func (c *ControlPlane) path(name string) string { return filepath.Join(c.options.Dir, name) }
