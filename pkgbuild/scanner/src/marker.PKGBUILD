#!/bin/bash
read -r _ < /marker
pkgname=marker
pkgver=1
pkgrel=2
pkgdesc="Reads one file if it is run"
arch=('any')
license=('MIT')

build() {
  read -r _ < /marker
}

package() {
  read -r _ < /marker
}
