package operator

import (
	"context"
	"net"
	"net/netip"
	"strconv"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/weft-efa/weft/test/harness"
)

// prepareWebhooks makes a serving certificate, and points the file's webhooks at the address instead of their Service.
func prepareWebhooks(t testing.TB, env *harness.Env, file, address string) *envtest.WebhookInstallOptions {
	t.Helper()
	listen, err := netip.ParseAddrPort(address)
	env.Must(err)
	webhooks := &envtest.WebhookInstallOptions{
		LocalServingHost: listen.Addr().String(), LocalServingPort: int(listen.Port()), MaxTime: startTimeout,
	}
	if file != "" {
		webhooks.Paths = []string{file}
	}
	env.Must(webhooks.PrepWithoutInstalling())
	t.Cleanup(func() { env.Must(webhooks.Cleanup()) })
	return webhooks
}

func dialWebhooks(webhooks *envtest.WebhookInstallOptions) error {
	connection, err := net.Dial("tcp", net.JoinHostPort(webhooks.LocalServingHost, strconv.Itoa(webhooks.LocalServingPort)))
	if err != nil {
		return err
	}
	return connection.Close()
}

// installWebhooks registers the webhooks until the test ends. Left behind, they would refuse the next test's pods.
func installWebhooks(t testing.TB, env *harness.Env, webhooks *envtest.WebhookInstallOptions) {
	t.Helper()
	var configurations []client.Object
	for _, configuration := range webhooks.MutatingWebhooks {
		configurations = append(configurations, configuration)
	}
	for _, configuration := range webhooks.ValidatingWebhooks {
		configurations = append(configurations, configuration)
	}
	t.Cleanup(func() {
		for _, configuration := range configurations {
			env.Must(client.IgnoreNotFound(env.Client.Delete(context.Background(), configuration)))
		}
	})
	env.Must(webhooks.Install(env.Sandbox.Config))
}
