# Maintainer: Sample Packager <packager@example.org>
pkgname=harness-pkg
pkgver=1.0.0
pkgrel=1
pkgdesc="A sample program that exists only as this recipe"
arch=('x86_64')
url="https://example.org/harness-pkg"
license=('MIT')
source=("https://example.org/harness-pkg/harness-pkg-$pkgver.tar.gz")
sha256sums=('5f1c0a7be3d94268a1b7c40e9d2f8356c8e04b1a7d3952f6e0b8a4c71d6e3f92')

build() {
  cd "$pkgname-$pkgver"
  make
}

package() {
  cd "$pkgname-$pkgver"
  make DESTDIR="$pkgdir" install
}
