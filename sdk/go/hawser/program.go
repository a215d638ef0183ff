package hawser

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"strings"
	"syscall"
	"time"
	"unicode"
)

// Program describes the program hawser-NAME.
type Program struct {
	Name string
	// Summary is the first line of --help.
	Summary string
	// AddFlags, if set, declares the plugin's own flags.
	AddFlags func(*flag.FlagSet)
	// Create reads the config and returns the plugin.
	Create func(Options) (*Plugin, error)
}

// Options holds the flags that every plugin has.
type Options struct {
	// CloudConfig is the config file's path, or empty.
	CloudConfig string
	// CheckConfig means that only Plugin.Settings is wanted: use no network.
	CheckConfig bool
	// Verbosity is -v. slog's level -N is logged from -v=N on, so Debug from -v=4.
	Verbosity int
}

type commandLine struct {
	Options
	socket       string
	drainTimeout time.Duration
	logFormat    string
	version      bool
}

// Main is the whole of a plugin's main function. It serves until SIGTERM or SIGINT, and exits.
func Main(program Program) {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT)
	defer stop()
	if err := program.run(ctx, os.Args[1:], os.Stdout, os.Stderr); err != nil {
		fmt.Fprintf(os.Stderr, "hawser-%s: %s\n", program.Name, oneLine(redact(err.Error())))
		os.Exit(1)
	}
	os.Exit(0)
}

func (p Program) flags(line *commandLine) *flag.FlagSet {
	flags := flag.NewFlagSet(p.Name, flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVar(&line.socket, "socket", "", "The `path` of the Unix socket to serve on.")
	flags.StringVar(&line.CloudConfig, "cloud-config", "", "The config `file`, or a directory that holds only it.")
	flags.BoolVar(&line.CheckConfig, "check-config", false, "Print the effective settings, with secrets masked, and exit. Uses no network.")
	// Within a Pod's default grace period of 30 s, winding down included.
	flags.DurationVar(&line.drainTimeout, "drain-timeout", 20*time.Second, "How long calls in flight may go on after SIGTERM.")
	flags.BoolVar(&line.version, "version", false, "Print the version and exit.")
	flags.IntVar(&line.Verbosity, "v", 0, "The log's verbosity.")
	flags.StringVar(&line.logFormat, "logging-format", "text", "The log's `format`: text or json.")
	if p.AddFlags != nil {
		p.AddFlags(flags)
	}
	return flags
}

func (p Program) run(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	var line commandLine
	flags := p.flags(&line)
	switch err := flags.Parse(args); {
	case errors.Is(err, flag.ErrHelp):
		fmt.Fprintf(stdout, "%s\n\nUsage: hawser-%s --socket=PATH --cloud-config=FILE [flags]\n\n", p.Summary, p.Name)
		flags.SetOutput(stdout)
		flags.PrintDefaults()
		return nil
	case err != nil:
		return err
	case flags.NArg() > 0:
		return fmt.Errorf("unexpected argument %q", flags.Arg(0))
	case line.version:
		fmt.Fprintf(stdout, "hawser-%s %s\n", p.Name, version())
		return nil
	case line.socket == "" && !line.CheckConfig:
		return errors.New("--socket is required")
	case line.drainTimeout < 0:
		return errors.New("--drain-timeout must not be negative")
	}
	log, err := newLogger(stderr, line.logFormat, line.Verbosity)
	if err != nil {
		return err
	}
	slog.SetDefault(log)
	if line.CloudConfig, err = configFile(line.CloudConfig); err != nil {
		return fmt.Errorf("--cloud-config: %w", err)
	}

	var plugin *Plugin
	created := make(chan error, 1)
	go func() {
		created <- guarded(log, func() (err error) {
			plugin, err = p.Create(line.Options)
			return err
		})
	}()
	select {
	case <-ctx.Done():
		return nil
	case err := <-created:
		if err != nil {
			return err
		}
	}
	if plugin == nil {
		return errors.New("the program's Create returned neither a plugin nor an error")
	}
	if line.CheckConfig {
		fmt.Fprintln(stdout, strings.TrimSuffix(redact(plugin.Settings), "\n"))
		return nil
	}
	return p.serve(ctx, line, plugin)
}

func (p Program) serve(ctx context.Context, line commandLine, plugin *Plugin) error {
	server, err := Start(line.socket, plugin)
	if err != nil {
		return err
	}
	slog.Info("Serving", "plugin", p.Name, "version", version(), "socket", line.socket)
	select {
	case <-ctx.Done():
	case err = <-server.failed:
	}
	slog.Info("Draining", "plugin", p.Name)
	if !server.Drain(line.drainTimeout) {
		slog.Warn("Exiting with a call that ignores its cancellation")
	}
	return err
}

// configFile looks into a directory, such as a mounted Secret, whose own entries start with a dot.
func configFile(path string) (string, error) {
	if path == "" {
		return "", nil
	}
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return path, err
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return "", err
	}
	var files []string
	for _, entry := range entries {
		file := filepath.Join(path, entry.Name())
		if info, err := os.Stat(file); err == nil && !info.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
			files = append(files, file)
		}
	}
	if len(files) != 1 {
		return "", fmt.Errorf("the directory %s holds %d files, and must hold one", path, len(files))
	}
	return files[0], nil
}

func newLogger(out io.Writer, format string, verbosity int) (*slog.Logger, error) {
	options := &slog.HandlerOptions{
		Level: slog.Level(-max(0, verbosity)),
		ReplaceAttr: func(_ []string, attr slog.Attr) slog.Attr {
			if kind := attr.Value.Kind(); kind == slog.KindString || kind == slog.KindAny {
				if text := attr.Value.String(); redact(text) != text {
					return slog.String(attr.Key, redact(text))
				}
			}
			return attr
		},
	}
	switch strings.ToLower(strings.TrimSpace(format)) {
	case "text":
		return slog.New(slog.NewTextHandler(out, options)), nil
	case "json":
		return slog.New(slog.NewJSONHandler(out, options)), nil
	}
	return nil, fmt.Errorf("--logging-format must be text or json, not %q", format)
}

func oneLine(text string) string {
	var line strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) {
			line.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			line.WriteRune(r)
		}
	}
	return line.String()
}

// version is that of the program's main module, which Go takes from its tag.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
