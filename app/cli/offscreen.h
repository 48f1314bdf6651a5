#pragma once

#include <memory>

#include <QGuiApplication>

namespace flatlens::cli {

/// Fonts need an application object, but no display.
std::unique_ptr<QGuiApplication> makeOffscreenApplication();

}  // namespace flatlens::cli
