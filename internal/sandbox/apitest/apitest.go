// Package apitest gives a test a real API server: etcd and kube-apiserver, with no scheduler, controllers or nodes.
// It takes seconds to start, so share one among a package's tests.
package apitest

import (
	"context"
	"fmt"
	"os"
	"testing"
	"time"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/weft-efa/weft/internal/sandbox/checkout"
	"github.com/weft-efa/weft/internal/sandbox/controlplane"
)

const startTimeout = 3 * time.Minute

// Server is a running API server.
type Server struct {
	// Config connects as an administrator.
	Config *rest.Config

	plane *controlplane.ControlPlane
	dir   string
}

// New starts a server that stops when the test ends. See Start.
func New(t testing.TB, crdPaths ...string) *rest.Config {
	t.Helper()
	server, err := Start(crdPaths...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Stop)
	return server.Config
}

// Start starts a server, for use in TestMain, and installs the CRDs in the given files and directories.
func Start(crdPaths ...string) (*Server, error) {
	root, err := checkout.Find()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "weft-apitest-")
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), startTimeout)
	defer cancel()
	plane, err := controlplane.Start(ctx, controlplane.Options{
		Root: root, Dir: dir, LogDir: dir,
		// No controller is there to create service accounts or to lift a new node's not-ready taint.
		APIServerArgs: []string{"--disable-admission-plugins=ServiceAccount,TaintNodesByCondition"},
	})
	if err != nil {
		_ = os.RemoveAll(dir)
		return nil, err
	}
	server := &Server{Config: plane.Config, plane: plane, dir: dir}
	if err := server.InstallCRDs(crdPaths...); err != nil {
		server.Stop()
		return nil, err
	}
	return server, nil
}

// InstallCRDs installs the CRDs in the given files and directories, and waits until they are served.
func (s *Server) InstallCRDs(paths ...string) error {
	_, err := envtest.InstallCRDs(s.Config, envtest.CRDInstallOptions{Paths: paths, ErrorIfPathMissing: true, MaxTime: startTimeout})
	if err != nil {
		return fmt.Errorf("installing the CRDs in %v: %w", paths, err)
	}
	return nil
}

// Stop ends the server and removes its files.
func (s *Server) Stop() {
	s.plane.Stop()
	_ = os.RemoveAll(s.dir)
}
