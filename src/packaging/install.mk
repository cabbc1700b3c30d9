PREFIX ?= /usr/local
VERSION := $(shell sed -n 's/.*RANKFOLD_VERSION "\(.*\)"/\1/p' src/base/version.h)
DIST := rankfold-$(VERSION)
DIST_FILES := Makefile README.md CHANGELOG.md src include jobs tests slurm docs bench .ci \
    .clang-format .clang-tidy .flake8 .gitignore

# The program finds its jobs and header from its own place, so this layout is fixed.
INSTALL_TO = $(DESTDIR)$(PREFIX)
INSTALLED := bin/rankfold include/rankfold.h lib/pkgconfig/rankfold.pc share/man/man1/rankfold.1 \
    share/bash-completion/completions/rankfold $(JOB_NAMES:%=lib/rankfold/%.so) \
    $(addprefix share/doc/rankfold/,$(wildcard README.md docs/*.md slurm/*))
INSTALLED_FOLDERS := lib/rankfold share/doc/rankfold/docs share/doc/rankfold/slurm share/doc/rankfold

.PHONY: install uninstall dist

install: all
	install -D -t "$(INSTALL_TO)/bin" $(PROGRAM)
	install -D -m 644 -t "$(INSTALL_TO)/lib/rankfold" $(JOBS)
	install -D -m 644 -t "$(INSTALL_TO)/include" include/rankfold.h
	sed 's/@VERSION@/$(VERSION)/' src/packaging/rankfold.pc.in | \
	    install -D -m 644 /dev/stdin "$(INSTALL_TO)/lib/pkgconfig/rankfold.pc"
	install -D -m 644 -t "$(INSTALL_TO)/share/man/man1" src/packaging/rankfold.1
	install -D -m 644 src/packaging/completion.bash \
	    "$(INSTALL_TO)/share/bash-completion/completions/rankfold"
	install -D -m 644 -t "$(INSTALL_TO)/share/doc/rankfold/docs" docs/*.md
	install -D -m 644 -t "$(INSTALL_TO)/share/doc/rankfold/slurm" slurm/*
	install -m 644 README.md "$(INSTALL_TO)/share/doc/rankfold"

uninstall:
	cd "$(INSTALL_TO)" && rm -f $(INSTALLED) && for folder in $(INSTALLED_FOLDERS); do \
	    [ ! -d $$folder ] || rmdir --ignore-fail-on-non-empty $$folder; done

dist:
	@mkdir -p $(BUILD)
	tar -czf $(BUILD)/$(DIST).tar.gz --transform 's,^,$(DIST)/,S' --sort=name --owner=0 --group=0 \
	    --exclude=__pycache__ --exclude=.mypy_cache $(wildcard $(DIST_FILES))
