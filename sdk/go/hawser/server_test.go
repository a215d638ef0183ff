package hawser

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"io"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	"hawser/sdk/go/pb"
)

func failsWith(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want one with %q", err, want)
	}
}

func TestOnlyAStaleSocketIsReplaced(t *testing.T) {
	plugin := scripted(succeed).plugin()
	live := serve(t, plugin)
	equal(t, must(os.Stat(live.socket)).Mode().Perm(), 0o660)
	_, err := Start(live.socket, plugin)
	failsWith(t, err, "another process is serving on it")

	file, stale := live.socket+".txt", live.socket+".old"
	must(os.Create(file)).Close()
	_, err = Start(file, plugin)
	failsWith(t, err, "is not a socket")
	_, err = Start(live.socket+strings.Repeat("x", 100), plugin)
	failsWith(t, err, "a Unix socket's may have")

	dead := must(net.ListenUnix("unix", &net.UnixAddr{Name: stale}))
	dead.SetUnlinkOnClose(false)
	dead.Close()
	must(Start(stale, plugin)).Drain(0)
	_, err = os.Stat(stale)
	equal(t, errors.Is(err, os.ErrNotExist), true)
}

func TestADrainLetsACallInFlightFinish(t *testing.T) {
	entered, release := make(chan struct{}), make(chan struct{})
	s := serve(t, scripted(func(ctx context.Context, _ string) error {
		close(entered)
		<-release
		return CheckMayWrite(ctx)
	}).plugin())
	s.lead()
	health := must(healthpb.NewHealthClient(s.connection).Watch(t.Context(), &healthpb.HealthCheckRequest{}))
	equal(t, must(health.Recv()).Status, healthpb.HealthCheckResponse_SERVING)
	stream := s.startEnsure(t.Context(), false, "a")
	<-entered

	drained := make(chan bool)
	go func() { drained <- s.server.Drain(time.Hour) }()
	equal(t, must(health.Recv()).Status, healthpb.HealthCheckResponse_NOT_SERVING)
	_, err := s.Describe(t.Context(), &pb.DescribeRequest{})
	equal(t, status.Code(err), codes.Unavailable)
	close(release)
	equal(t, must(stream.Recv()).Result.Outcome, done)
	equal(t, <-drained, true)
}

func TestADrainEndsWhateverThePluginDoes(t *testing.T) {
	for name, heeds := range map[string]bool{"heeds its context": true, "hangs": false} {
		t.Run(name, func(t *testing.T) {
			entered, release := make(chan struct{}), make(chan struct{})
			s := serve(t, scripted(func(ctx context.Context, _ string) error {
				close(entered)
				if heeds {
					<-ctx.Done()
				} else {
					<-release
				}
				return ctx.Err()
			}).plugin())
			defer close(release)
			s.startEnsure(t.Context(), true, "a")
			<-entered
			equal(t, s.server.Drain(0), heeds)
		})
	}
}

func runProgram(t *testing.T, args ...string) (string, error) {
	defer slog.SetDefault(slog.Default())
	var own string
	program := Program{
		Name:     "test",
		Summary:  "A test.",
		AddFlags: func(flags *flag.FlagSet) { flags.StringVar(&own, "own", "", "The plugin's own.") },
		Create: func(options Options) (*Plugin, error) {
			RegisterSecret("swordfish")
			slog.Info("Read swordfish", "err", errors.New("bad swordfish"))
			return &Plugin{Settings: own + " " + filepath.Base(options.CloudConfig)}, nil
		},
	}
	var out bytes.Buffer
	err := program.run(t.Context(), args, &out, &out)
	return out.String(), err
}

func TestBadCommandLines(t *testing.T) {
	empty := t.TempDir()
	for line, want := range map[string]string{
		"":                                       "--socket is required",
		"--sokcet=x":                             "sokcet",
		"--socket=x stray":                       `unexpected argument "stray"`,
		"--socket=x --drain-timeout=-1s":         "must not be negative",
		"--socket=x --drain-timeout=5":           "drain-timeout",
		"--socket=x --logging-format=xml":        "must be text or json",
		"--socket=x":                             "description has no name",
		"--check-config --cloud-config=" + empty: "holds 0 files",
		"--check-config --cloud-config=" + empty + "/absent": "absent: no such file",
	} {
		_, err := runProgram(t, strings.Fields(line)...)
		failsWith(t, err, want)
	}
	equal(t, oneLine("two\nlines"), `two\nlines`)
}

func TestAConfigDirectoryMayHoldFolders(t *testing.T) {
	folder := t.TempDir()
	in := func(name string) string { return filepath.Join(folder, name) }
	equal(t, errors.Join(os.Mkdir(in("certs"), 0o700), os.Symlink("certs", in("linked"))), nil)
	_, err := configFile(folder)
	failsWith(t, err, "holds 0 files")

	// A mounted Secret's files are links too.
	equal(t, errors.Join(os.WriteFile(in("certs/real"), nil, 0o600), os.Symlink("certs/real", in("cloud.conf"))), nil)
	equal(t, must(configFile(folder)), in("cloud.conf"))

	must(os.Create(in("second.conf"))).Close()
	_, err = configFile(folder)
	failsWith(t, err, "holds 2 files")
}

func TestANilPluginIsRefused(t *testing.T) {
	defer slog.SetDefault(slog.Default())
	program := Program{Name: "test", Create: func(Options) (*Plugin, error) { return nil, nil }}
	for _, arg := range []string{"--check-config", "--socket=" + filepath.Join(t.TempDir(), "s")} {
		failsWith(t, program.run(t.Context(), []string{arg}, io.Discard, io.Discard), "neither a plugin nor an error")
	}
}

func TestCheckConfigFindsAMountedFileAndMasksSecrets(t *testing.T) {
	folder := t.TempDir()
	for _, name := range []string{"..data", "cloud.conf"} {
		must(os.Create(filepath.Join(folder, name))).Close()
	}
	for _, format := range []string{"text", " JSON"} {
		out := must(runProgram(t, "--check-config", "--cloud-config", folder, "--own=swordfish", "--logging-format="+format))
		equal(t, strings.HasSuffix(out, "\n[redacted] cloud.conf\n"), true)
		equal(t, strings.Count(out, "[redacted]"), 3)
	}
	equal(t, strings.Contains(must(runProgram(t, "--help")), "The plugin's own."), true)
}
