//go:build conformance

package operators

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/weft-efa/weft/test/conformance/operator"
	h "github.com/weft-efa/weft/test/harness"
)

// awaitedCertificate is a fixed path at which the training operator waits for a file. It serves the one in its TMPDIR.
const awaitedCertificate = "/tmp/k8s-webhook-server/serving-certs/tls.crt"

func startTrainingOperator(t *testing.T, options h.Options) *h.Env {
	t.Helper()
	env := suite.New(t, options)
	if _, err := os.Stat(awaitedCertificate); err != nil {
		env.Must(os.MkdirAll(filepath.Dir(awaitedCertificate), 0o750))
		env.Must(os.WriteFile(awaitedCertificate, nil, 0o600))
		t.Cleanup(func() { env.Must(os.Remove(awaitedCertificate)) })
	}
	env.Create(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "training-operator-webhook-cert"}})
	base := filepath.Join(operator.Source(t, "operators", "github.com/kubeflow/training-operator"), "manifests", "base")
	operator.Start(t, env, operator.Spec{
		Program: "training-operator", Env: []string{"MY_POD_NAMESPACE=" + env.Namespace},
		CRDs: []string{filepath.Join(base, "crds", "kubeflow.org_pytorchjobs.yaml")}, Webhooks: filepath.Join(base, "webhook", "manifests.yaml"),
		Flags: func(serving operator.Serving) []string {
			return []string{
				"--enable-scheme=pytorchjob", "--metrics-bind-address=0", "--health-probe-bind-address=" + serving.HealthAddress,
				fmt.Sprint("--webhook-server-port=", serving.WebhookPort),
			}
		},
	})
	return env
}

func podsOf(job client.Object) client.MatchingLabels {
	return client.MatchingLabels{"training.kubeflow.org/job-name": job.GetName()}
}

func TestPyTorchJobRuns(t *testing.T) {
	env := startTrainingOperator(t, h.Options{})
	job := submit(env, "pytorchjob")
	runsTogether(env, 4, podsOf(job))
	env.WaitForEvent(job, "Launching", "4 x "+h.P5)
	boughtOnce(env, 4, 1, 1)
}

func TestElasticPyTorchJobStartsSmallAndGrows(t *testing.T) {
	const capacity = "capacity: [{instanceType: p5.48xlarge, count: %d}]"
	env := startTrainingOperator(t, h.Options{Scenario: fmt.Sprintf(capacity, 3), ControllerEnv: []string{"RETRY_AFTER=2s"}})
	job := submit(env, "pytorchjob", "  pytorchReplicaSpecs:", "  elasticPolicy: {rdzvBackend: c10d, minReplicas: 2, maxReplicas: 4}\n  pytorchReplicaSpecs:")
	runsTogether(env, 3, podsOf(job))
	env.WaitForPods(1, corev1.PodRunning, podsOf(job), client.MatchingFields{"metadata.name": job.GetName() + "-master-0"})

	env.SetScenario(fmt.Sprintf(capacity, 8))
	// The last node is outside the placement group if capacity came back just after EC2 had refused one inside it.
	env.Must(h.Is("zones", len(env.ZonesOf(env.WaitForPods(4, corev1.PodRunning, podsOf(job)))), 1))
	env.BuysNoMore(4)
}

func TestTrainJobRuns(t *testing.T) {
	env := startJobSet(t)
	base := filepath.Join(operator.Source(t, "kueue", "github.com/kubeflow/trainer/v2"), "manifests", "base")
	operator.Start(t, env, operator.Spec{
		Program: "trainer", CRDs: []string{filepath.Join(base, "crds")}, Webhooks: filepath.Join(base, "webhook", "manifests.yaml"),
		Config: func(serving operator.Serving) string {
			return fmt.Sprintf(`
apiVersion: config.trainer.kubeflow.org/v1alpha1
kind: Configuration
certManagement: {enable: false}
webhook: {host: %q, port: %d}
health: {healthProbeBindAddress: %q}
metrics: {bindAddress: "0"}`, serving.WebhookHost, serving.WebhookPort, serving.HealthAddress)
		},
	})
	job := submit(env, "trainjob")
	runsTogether(env, 3, client.MatchingLabels{"jobset.sigs.k8s.io/jobset-name": job.GetName()})
	env.WaitForEvent(job, "Launching", "3 x "+h.P5)
	boughtOnce(env, 3, 1, 1)
}
