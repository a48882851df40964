// Bench measures `openclaw` binaries side by side on the same work. The model
// answers at once, so every time is the product's own overhead. Linux only.
//
//	bench [-large | -soak 30m] [-only REGEXP] [-json] NAME=BIN[,CONFIG_PATCH_FILE]...
//
// Each further binary's figure is followed by how many times better the first one is.
package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

// subject is a binary to measure, and the patch that its config needs.
type subject struct{ name, bin, patch string }

func main() {
	only := flag.String("only", "", "run the scenarios that match: idle, cli, turns, cron, stored, burst, hooks")
	asJSON := flag.Bool("json", false, "print {figure: {name: value}}")
	large := flag.Bool("large", false, "instead, run the large cases: jobs, history, session, import, message, output, waiting, clients, sessions, backlog, agents, workspace")
	soak := flag.Duration("soak", 0, "instead, keep a gateway under load and faults for this long, and see that nothing grows")
	flag.Parse()
	set := scenarios()
	if *large {
		set = largeScenarios()
	} else if *soak > 0 {
		set = []scenario{{name: "soak", config: soakConfig, run: func(t trial) error { return t.soak(*soak) }}}
	}
	if err := run(set, *only, *asJSON, flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// run prints the figures that it could measure, even if a scenario stopped.
func run(set []scenario, only string, asJSON bool, args []string) error {
	wanted, err := regexp.Compile(only)
	if err != nil {
		return fmt.Errorf("-only: %w", err)
	}
	subjects, err := parseSubjects(args)
	if err != nil {
		return err
	}
	figures := table{values: map[string]map[string]float64{}}
	var failures []error
	for _, s := range set {
		if !wanted.MatchString(s.name) {
			continue
		}
		for _, subject := range subjects {
			err := s.measure(subject, func(figure string, value float64) {
				figures.put(figure, subject.name, value)
				log.Printf("%s: %s: %.1f", subject.name, figure, value)
			})
			if err != nil {
				failures = append(failures, fmt.Errorf("%s: %s stopped: %.400s", subject.name, s.name, err.Error()))
			}
		}
	}
	if asJSON {
		err = json.NewEncoder(os.Stdout).Encode(figures.values)
	} else {
		err = figures.print(os.Stdout, subjects)
	}
	return errors.Join(append(failures, err)...)
}

func parseSubjects(args []string) ([]subject, error) {
	if len(args) == 0 {
		return nil, errors.New("name at least one binary, as NAME=BIN[,CONFIG_PATCH_FILE]")
	}
	subjects := make([]subject, len(args))
	for i, arg := range args {
		var err error
		if subjects[i], err = parseSubject(arg); err != nil {
			return nil, fmt.Errorf("%s: %w", arg, err)
		}
	}
	return subjects, nil
}

func parseSubject(arg string) (subject, error) {
	name, rest, ok := strings.Cut(arg, "=")
	if !ok {
		return subject{}, errors.New("write it as NAME=BIN[,CONFIG_PATCH_FILE]")
	}
	bin, patchFile, _ := strings.Cut(rest, ",")
	bin, err := exec.LookPath(bin)
	if err != nil {
		return subject{}, err
	}
	// The binary runs in a scratch home, where a relative path leads nowhere.
	if bin, err = filepath.Abs(bin); err != nil {
		return subject{}, err
	}
	patch := []byte("{}")
	if patchFile != "" {
		patch, err = os.ReadFile(patchFile)
	}
	return subject{name, bin, string(patch)}, err
}
