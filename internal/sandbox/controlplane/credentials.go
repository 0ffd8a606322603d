package controlplane

import (
	"crypto/rand"
	"os"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

const (
	certFile       = "apiserver.crt"
	keyFile        = "apiserver.key"
	signingKeyFile = "serviceaccount.key"
	tokenFile      = "tokens.csv"
)

func (c *ControlPlane) writeCredentials(url string) error {
	chain, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	if err != nil {
		return err
	}
	signingKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return err
	}
	// The chain is the server's certificate, then its authority's.
	certificates, err := cert.ParseCertsPEM(chain)
	if err != nil {
		return err
	}
	authority, err := cert.EncodeCertificates(certificates[len(certificates)-1])
	if err != nil {
		return err
	}
	token := rand.Text()
	for name, content := range map[string][]byte{
		certFile: chain, keyFile: key, signingKeyFile: signingKey,
		tokenFile: []byte(token + ",admin,admin,system:masters\n"),
	} {
		if err := os.WriteFile(c.path(name), content, 0o600); err != nil {
			return err
		}
	}
	c.Config = &rest.Config{Host: url, BearerToken: token, TLSClientConfig: rest.TLSClientConfig{CAData: authority}, QPS: -1}
	return nil
}

// WriteKubeconfig writes a kubeconfig for the holder of a token.
func (c *ControlPlane) WriteKubeconfig(path, token, namespace string) error {
	const name = "sandbox"
	return clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: c.Config.Host, CertificateAuthorityData: c.Config.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name, Namespace: namespace}},
		CurrentContext: name,
	}, path)
}
