package netguard

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"testing"

	"github.com/openclawgo/openclaw-go/internal/run"
)

// fakeNetwork resolves names from hosts and answers in memory, with a redirect to
// the query's "to" if there is one. It opens no socket.
func fakeNetwork(hosts map[string]string) DialFunc {
	return func(dialer *net.Dialer, _ context.Context, _, address string) (net.Conn, error) {
		host, port, _ := net.SplitHostPort(address)
		network := "tcp6"
		if netip.MustParseAddr(hosts[host]).Is4() {
			network = "tcp4"
		}
		if err := dialer.Control(network, net.JoinHostPort(hosts[host], port), nil); err != nil {
			return nil, &net.OpError{Op: "dial", Net: network, Err: err}
		}
		client, server := net.Pipe()
		go func() {
			defer server.Close()
			if request, err := http.ReadRequest(bufio.NewReader(server)); err == nil {
				status := "200 OK"
				if to := request.URL.Query().Get("to"); to != "" {
					status = "302 Found\r\nLocation: " + to
				}
				fmt.Fprintf(server, "HTTP/1.1 %s\r\nConnection: close\r\n\r\n", status)
			}
		}()
		return client, nil
	}
}

func denied(t *testing.T, hosts map[string]string, url string) bool {
	t.Helper()
	response, err := Client(fakeNetwork(hosts)).Get(url)
	if err == nil {
		response.Body.Close()
	} else if run.FailureOf(err).Kind != run.Denied {
		t.Fatalf("%s: %v", url, err)
	}
	return err != nil
}

func TestOnlyPublicAddressesAreDialled(t *testing.T) {
	for want, addresses := range map[bool][]string{
		false: {"93.184.216.34", "172.32.0.1", "100.128.0.1", "2606:4700::1111"},
		true: {
			"127.0.0.1", "127.9.9.9", "10.0.0.1", "172.16.0.1", "192.168.1.1", "169.254.1.1", "100.64.0.1", "0.0.0.0",
			"224.0.0.1", "255.255.255.255", "::1", "::", "fd00::1", "fe80::1", "fe80::1%eth0", "ff02::1",
			"::ffff:127.0.0.1", "::10.0.0.1", "64:ff9b::10.0.0.1", "64:ff9b:1::a00:1", "2002:7f00:1::", "2001::1",
		},
	} {
		for _, address := range addresses {
			if got := denied(t, map[string]string{"site.test": address}, "http://site.test:8080/"); got != want {
				t.Errorf("%s: denied = %v", address, got)
			}
		}
	}
}

func TestEachRedirectIsJudged(t *testing.T) {
	hosts := map[string]string{"site.test": "93.184.216.34", "other.test": "93.184.216.35", "inner.test": "10.0.0.1"}
	for to, want := range map[string]bool{"other.test": false, "inner.test": true} {
		if got := denied(t, hosts, "http://site.test/?to=http://"+to); got != want {
			t.Errorf("redirect to %s: denied = %v", to, got)
		}
	}
}

func TestProxiesAreNotUsed(t *testing.T) {
	t.Setenv("HTTP_PROXY", "http://proxy.test")
	if !denied(t, map[string]string{"proxy.test": "93.184.216.34", "inner.test": "10.0.0.1"}, "http://inner.test/") {
		t.Error("a private host is reached through the proxy")
	}
}

func TestAPolicyWidensOrNarrowsWhatIsDialled(t *testing.T) {
	hosts := map[string]string{
		"site.test": "93.184.216.34", "www.site.test": "93.184.216.34", "offsite.test": "93.184.216.35",
		"inner.test": "10.0.0.1", "nas.test": "10.0.0.2", "fake.test": "198.18.0.7", "fake6.test": "fd00::1",
	}
	ranges := Policy{Ranges: []netip.Prefix{netip.MustParsePrefix("198.18.0.0/15"), netip.MustParsePrefix("fc00::/7")}}
	for _, test := range []struct {
		name    string
		policy  Policy
		allowed map[string]bool
	}{
		{"private networks", Policy{Private: true}, map[string]bool{"inner.test": true, "site.test": true}},
		{"a trusted host", Policy{Trusted: []string{"NAS.test."}}, map[string]bool{"nas.test": true, "inner.test": false, "site.test": true}},
		{"ranges", ranges, map[string]bool{"fake.test": true, "fake6.test": true, "inner.test": false}},
		{"subdomains only", Policy{Only: []string{"*.site.test"}}, map[string]bool{"www.site.test": true, "site.test": false, "offsite.test": false}},
		{"blocked subdomains", Policy{Blocked: []string{"*.site.test"}}, map[string]bool{"www.site.test": false, "site.test": true}},
		{"blocked beats trusted", Policy{Private: true, Trusted: []string{"nas.test"}, Blocked: []string{"NAS.test."}}, map[string]bool{"nas.test": false, "inner.test": true}},
		{"listed is not trusted", Policy{Only: []string{"inner.test"}}, map[string]bool{"inner.test": false}},
		{"the list binds private networks", Policy{Private: true, Only: []string{"nas.test"}}, map[string]bool{"nas.test": true, "inner.test": false}},
	} {
		for host, want := range test.allowed {
			conn, err := test.policy.Dialer(fakeNetwork(hosts))(t.Context(), "tcp", host+":80")
			if err == nil {
				conn.Close()
			}
			if (err == nil) != want || err != nil && run.FailureOf(err).Kind != run.Denied {
				t.Errorf("%s: %s: %v", test.name, host, err)
			}
		}
	}
}

func TestAQueryIsEscapedAsABrowserDoesAlsoAfterARedirect(t *testing.T) {
	client := Client(fakeNetwork(map[string]string{"site.test": "93.184.216.34"}))
	const written, want = `?q="café au lait"&f=%c+%41`, "q=%22caf%C3%A9%20au%20lait%22&f=%c+%41"
	for _, address := range []string{"http://site.test/" + written, "http://site.test/?to=" + url.QueryEscape("/"+written)} {
		response, err := client.Get(address)
		if err != nil {
			t.Fatal(err)
		}
		if response.Body.Close(); response.Request.URL.RawQuery != want {
			t.Errorf("%s is sent as %s", address, response.Request.URL)
		}
	}
}
